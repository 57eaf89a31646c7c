format_version: 2
family: bundled
voxel_size: 0.05
classes: [wall, floor, ceiling, chair, office chair, armchair, sofa, stool, bench,
  ottoman, bed, pillow, table, coffee table, end table, desk, counter, piano, cart,
  cabinet, kitchen cabinet, bathroom vanity, file cabinet, dresser, nightstand, wardrobe,
  tv stand, bookshelf, shelf, wall shelf, refrigerator, stove, range hood, dishwasher,
  washing machine, microwave, toaster, coffee maker, water cooler, tv, monitor, laptop,
  keyboard, computer tower, printer, copier, telephone, speaker, fan, toilet, urinal,
  sink, bathtub, shower, bathroom stall, towel, toilet paper, paper towel dispenser,
  soap dispenser, door, window, blinds, curtain, shower curtain, picture, mirror,
  whiteboard, bulletin board, clock, radiator, fireplace, column, stairs, ceiling
    light, fire extinguisher, rug, trash can, storage bin, laundry basket, bucket,
  box, backpack, bag, suitcase, shoes, clothes, jacket, blanket, lamp, plant, guitar,
  bicycle, ladder, ball, stuffed animal, person, mug, bottle, can, bowl, plate, pot,
  kettle, vase, book, tissue box, fruit, remote, mouse, clutter]
background_class_count: 3
backbone:
  kind: unet
  in_channels: 16
  channels: [32, 64, 96, 128, 128]
  blocks: [1, 2, 2, 1, 1]
text:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  layers: [0, 6]
text_normalization: raw
query_parser:
  hidden_dim: 128
  layers: 2
  attributes: [dark, light, big, small, tall, low, long, square, oblong, biggest,
    smallest, tallest, shortest, longest, highest, lowest, corner, central, by wall,
    on floor, on wall, alone, leftmost, rightmost, middle, second from left, second
      from right, third from left, third from right, nearest me, farthest from me,
    my left, my right, ahead of me, behind me, black, grey, white, beige, brown, red,
    orange, yellow, green, blue, purple, pink]
  relations: [near, at, closest, farthest, 'on', in, above, below, carrying, without,
    left, right, left facing, right facing, front, behind, facing, between]
box:
  hidden_dim: 64
  heads: 4
  layers: 1
  dropout: 0.0
  pruning_thresholds: [0.3, 0.3]
  max_kept_voxels: [24, 24]
  generative: false
  completion_candidates: 128
  completion_self_attention: false
  completion_threshold: 0.15
  upsampling: pruning
  additions: [pruning-aware, completion]
  max_attention_voxels: [320, 3200]
  generated_voxel_ranges:
  - [4000, 4000]
  - [1200, 3999]
mask:
  segmenter:
    semantic_channels: [64]
    heatmap_channels: [32]
    feature_channels: [32]
    embedding_dim: 16
    generator_hidden_dim: 64
    radius: 0.2
    max_candidates: 350
    linkage: average
    merge_radius: 1.5
    min_instance_points: 6
    vote_radius: 0.8
  fusion:
    hidden_dim: 64
    heads: 4
    feedforward_dim: 128
    word_layers: 1
    stage_layers: 1
    radii: [1.0, 2.5, 100.0]
    camera: learned
    dropout: 0.0
