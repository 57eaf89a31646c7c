# ESS3D as published. Its batch size is 7 on each of 4 GPUs; on one, set gradient_accumulation_steps: 4.
format_version: 2
recipe: ess3d
data: {name: scanrefer}
model:
  voxel_size: 0.01
  backbone: {kind: resnet}
  text: {name: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  text_normalization: scanrefer
  box: {}
grounding:
  epochs: 400
  batch_size: 7
  learning_rate: 0.0005
  weight_decay: 0.0005
  max_grad_norm: 0.1
  lr_milestones: [51, 76]
  checkpoint_interval: 1000
