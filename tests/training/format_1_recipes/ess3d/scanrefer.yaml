# ESS3D as published. Its batch is 7 on each of 4 GPUs; on one, set accumulate: 4.
recipe: ess3d
data: {name: scanrefer}
model:
  voxeliser: first
  cell: 0.01
  backbone: {kind: resnet}
  text: {name: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  spelling: scanrefer
  box: {}
grounding: {epochs: 400, batch: 7, rate: 0.0005, weight_decay: 0.0005, clip: 0.1, drops: [51, 76], save_every: 1000}
