# ConcreteNet as published: bottom-up attention, the contrastive loss, the learned camera token and MPNet.
recipe: concretenet
data: {name: scanrefer}
model:
  voxeliser: mean
  cell: 0.02
  classes: [wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, desk, curtain,
    refrigerator, shower curtain, toilet, sink, bathtub, other furniture]
  structure: 2
  backbone: {kind: unet}
  text: {name: sentence-transformers/all-mpnet-base-v2, revision: e8c3b32edf5434bc2275fc9bab85f82640a19130}
  mask: {}
perception: {epochs: 400, batch: 4, rate: 0.001, weight_decay: 0.0001, clip: null, cosine_after: 200,
  instances: 80, candidates_after: 80, masks_after: 96}
grounding: {epochs: 400, batch: 4, rate: 0.0003, weight_decay: 0.0001, clip: null, cosine_after: 200, instances: 30}
