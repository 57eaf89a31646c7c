# Nr3D has no cameras.
format_version: 2
extends: no_camera.yaml
data: {name: nr3d}
