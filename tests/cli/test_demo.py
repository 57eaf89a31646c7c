import subprocess
import sys


def test_the_demo_finds_the_chair_and_saves_its_picture(tmp_path):
    process = subprocess.run([sys.executable, "-m", "vg3d_ros", "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert [line[36:].split()[0] for line in process.stdout.splitlines()[:4]] == [
        "found",
        "found",
        "found",
        "not_found",
    ]
    assert (tmp_path / "vg3d_demo.png").stat().st_size > 50_000
