# ConcreteNet as published: bottom-up attention, the contrastive loss, the learned camera token and MPNet.
format_version: 2
recipe: concretenet
data: {name: scanrefer}
model:
  voxel_size: 0.02
  classes: [wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, desk, curtain,
    refrigerator, shower curtain, toilet, sink, bathtub, other furniture]
  background_class_count: 2
  backbone: {kind: unet}
  text: {name: sentence-transformers/all-mpnet-base-v2, revision: e8c3b32edf5434bc2275fc9bab85f82640a19130}
  mask: {}
perception:
  epochs: 400
  batch_size: 4
  learning_rate: 0.001
  weight_decay: 0.0001
  max_grad_norm: null
  cosine_start_epoch: 200
  max_instances: 80
  candidate_loss_start_epoch: 80
  mask_loss_start_epoch: 96
grounding:
  epochs: 400
  batch_size: 4
  learning_rate: 0.0003
  weight_decay: 0.0001
  max_grad_norm: null
  cosine_start_epoch: 200
  max_instances: 30
