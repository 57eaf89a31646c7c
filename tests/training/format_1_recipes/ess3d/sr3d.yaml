extends: scanrefer.yaml
data: {name: sr3d}
model: {spelling: sr3d}
grounding: {drops: [31, 41]}
