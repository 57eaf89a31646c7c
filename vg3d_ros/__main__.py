import sys

from vg3d_ros.cli import main

sys.exit(main())
