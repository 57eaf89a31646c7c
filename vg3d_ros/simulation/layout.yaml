# Each room type has a sampling `weight`, a `side_range` in metres, and the mean count of each entry of its `contents`.
# An entry is a category, a group registered in placement/, or "row of MAX_COUNT CATEGORY". The first entry is placed
# before the doors and windows. `width_scale` and `mean_door_count` are optional.
room_types:
  bedroom:
    weight: 4.2
    side_range: [2.9, 5.5]
    contents: {bed set: 1.6, workstation: 0.8, closet: 0.5, tv set: 0.35, dresser: 0.7, wardrobe: 0.5, bookshelf: 0.3,
      shelf: 0.5, cabinet: 0.6, armchair: 0.3, chair: 0.5, sofa: 0.15, ottoman: 0.15, refrigerator: 0.25,
      laundry basket: 0.4, suitcase: 0.4, backpack: 0.6, shoes: 1, clothes: 0.6, trash can: 0.7, mirror: 0.3,
      picture: 0.8, jacket: 0.5, towel: 0.2, wall shelf: 0.3, guitar: 0.15, fan: 0.2, rug: 0.3}
  living room:
    weight: 2.5
    side_range: [3.5, 7]
    contents: {sofa set: 1.4, tv set: 0.75, dining set: 0.4, workstation: 0.3, armchair set: 0.2, bookshelf: 0.7,
      cabinet: 1, shelf: 0.6, armchair: 0.5, ottoman: 0.4, piano: 0.15, fireplace: 0.15, lamp: 0.8, plant: 0.6,
      picture: 1.4, speaker: 0.4, end table: 0.4, chair: 0.5, stool: 0.3, bench: 0.15, rug: 0.5, clock: 0.2,
      guitar: 0.15, bicycle: 0.1, stairs: 0.07, trash can: 0.4, shoes: 0.4, mirror: 0.15, ball: 0.1, wall shelf: 0.2}
  kitchen:
    weight: 2.2
    side_range: [2.8, 6.5]
    contents: {kitchen units: 1, dining set: 1.1, kitchen units without sink: 0.65, kitchen island: 0.25,
      row of 3 trash can: 0.9, refrigerator: 0.55, cabinet: 0.4, shelf: 0.3, water cooler: 0.15, picture: 0.5,
      clock: 0.2, stool: 0.3, cart: 0.1, paper towel dispenser: 0.2, towel: 0.2, tv: 0.15, fire extinguisher: 0.1}
  bathroom:
    weight: 1.6
    side_range: [1.8, 3.3]
    contents: {bathtub set: 0.7, washbasin: 1, toilet set: 1, shower: 0.3, towel: 2, trash can: 0.85, cabinet: 0.15,
      wall shelf: 0.3, picture: 0.3, laundry basket: 0.15, rug: 0.25, soap dispenser: 0.2, paper towel dispenser: 0.2,
      toilet paper: 0.3}
  public washroom:
    weight: 0.7
    side_range: [2.8, 5.5]
    contents: {toilet stalls: 1, washbasin row: 1, urinal: 0.8, trash can: 1.5, paper towel dispenser: 1.5,
      soap dispenser: 0.5, mirror: 0.3}
  office:
    weight: 3
    side_range: [3, 7]
    contents: {workstation: 3.5, row of 3 cabinet: 1.1, partition: 0.5, dining set: 0.3, row of 3 file cabinet: 0.6,
      row of 2 bookshelf: 0.6, shelf: 0.8, whiteboard: 0.9, bulletin board: 0.3, chair: 1, office chair: 0.8, sofa: 0.3,
      table: 0.4, trash can: 1.2, box: 1.5, backpack: 0.6, copier: 0.2, picture: 0.6, wall shelf: 0.3, plant: 0.25,
      jacket: 0.2, refrigerator: 0.2, kitchen cabinet: 0.25, fan: 0.1}
  meeting room:
    weight: 1.8
    side_range: [4, 7.5]
    contents: {meeting table: 1.2, row of 6 chair: 0.7, row of 2 trash can: 0.7, whiteboard: 1.1, tv: 0.5, cabinet: 0.4,
      table: 0.4, picture: 0.7, clock: 0.3, office chair: 0.5, column: 0.15, cart: 0.1}
  classroom:
    weight: 0.6
    side_range: [4.5, 7.5]
    contents: {classroom tables: 1, row of 5 chair: 0.4, whiteboard: 1.5, bulletin board: 0.4, desk: 0.4, trash can: 1,
      cabinet: 0.4, bookshelf: 0.4, clock: 0.4}
  lobby:
    weight: 1.2
    side_range: [4.5, 8]
    contents: {armchair set: 1, sofa set: 0.8, dining set: 1.4, row of 4 armchair: 0.5, row of 4 bookshelf: 0.5,
      bench: 0.4, column: 0.5, plant: 0.6, trash can: 1, picture: 1.2, tv: 0.3, end table: 0.6, lamp: 0.4, stairs: 0.15,
      ottoman: 0.4, fire extinguisher: 0.2, bulletin board: 0.2}
  hallway:
    weight: 0.6
    side_range: [4, 7]
    width_scale: 0.4
    mean_door_count: 3
    contents: {doorway: 1, closet: 0.4, cabinet: 0.5, shelf: 0.4, bench: 0.2, picture: 1, shoes: 1, jacket: 0.5,
      row of 2 trash can: 0.5, bulletin board: 0.3, fire extinguisher: 0.3, table: 0.2}
  utility room:
    weight: 0.9
    side_range: [2.4, 5]
    contents: {row of 3 shelf: 1, row of 4 washing machine: 0.5, kitchen units without sink: 0.3,
      row of 3 trash can: 0.8, copier: 0.5, cabinet: 1, table: 0.6, box: 3, storage bin: 1.5, bucket: 0.5, ladder: 0.3,
      cart: 0.3, bicycle: 0.2, laundry basket: 0.4, suitcase: 0.3, jacket: 0.5, bulletin board: 0.3}

# Appended to the contents of every room type.
common_contents: {picture grid: 0.07, partition: 0.05, cabinet: 0.5, shelf: 0.35, table: 0.2, refrigerator: 0.12,
  clutter: 3, box: 0.3, bag: 0.2, backpack: 0.3, trash can: 0.15, picture: 0.1, chair: 0.4, storage bin: 0.2, tv: 0.15,
  radiator: 0.1, wall shelf: 0.1, ceiling light: 0.3, person: 0.03}

# Wall-mounted categories, with the range of the height of the object's base in metres.
mounting_heights:
  picture: [0.9, 1.7]
  mirror: [0.6, 1.2]
  whiteboard: [0.8, 1]
  bulletin board: [0.9, 1.3]
  clock: [1.8, 2.1]
  towel: [0.6, 1.2]
  jacket: [0.7, 1]
  wall shelf: [1.1, 1.6]
  urinal: [0.4, 0.6]
  paper towel dispenser: [1, 1.3]
  soap dispenser: [1, 1.2]
  toilet paper: [0.5, 0.8]
  tv: [0.9, 1.7]
  fire extinguisher: [0.3, 1]
  kitchen cabinet: [1.3, 1.5]

# Alternative placements. Each is chosen at random for the categories that it lists.
may_be_free_standing: [armchair, backpack, bag, ball, box, cart, chair, clothes, clutter, column, fan, office chair,
  ottoman, person, shoes, stool, suitcase, table]
may_be_beside_furniture: [backpack, bag, box, bucket, cabinet, clothes, clutter, computer tower, laundry basket,
  refrigerator, shelf, shoes, speaker, storage bin, suitcase, trash can]
may_lean_on_wall: [bulletin board, mirror, picture, whiteboard]
may_be_wall_mounted: [cabinet, lamp, shelf]
may_be_recessed: [bookshelf, cabinet, refrigerator, shelf, wardrobe, washing machine]
may_be_across_corner: [armchair, cabinet, chair, shelf]

# Extra objects, whose count grows with the room's clutter level.
floor_clutter_weights: {clutter: 5, box: 2, bag: 1.5, backpack: 1.2, clothes: 1, shoes: 0.7, storage bin: 0.7,
  trash can: 0.7, jacket: 0.4}
under_table_weights: {trash can: 3, box: 1, computer tower: 1, backpack: 1, storage bin: 1, bag: 0.7, cabinet: 2,
  file cabinet: 1}

# These are aligned with their support, instead of having a random yaw.
faces_forward: [coffee maker, lamp, microwave, monitor, printer, speaker, toaster]

# The objects of a table-top scan.
table_top_weights: {mug: 3, bottle: 3, can: 2, bowl: 1.5, book: 2, box: 4, plate: 0.7, fruit: 1, remote: 0.6,
  mouse: 0.5, tissue box: 0.6, kettle: 0.4, pot: 0.4, vase: 0.4, clutter: 2, laptop: 0.4, keyboard: 0.4, telephone: 0.3,
  stuffed animal: 0.2, plant: 0.3}

# Sometimes used instead of a support's own `weights`.
any_surface_weights: {box: 4, bag: 1.5, backpack: 1.5, printer: 1.2, plant: 1.2, lamp: 1, fan: 0.5, speaker: 0.5,
  storage bin: 1, suitcase: 0.4, microwave: 0.4, monitor: 0.6, pillow: 0.5, clothes: 1, computer tower: 0.4,
  stuffed animal: 0.3, picture: 0.6, book: 1, clutter: 2}

# For the categories in `supports`: the mean count of objects on each, and their sampling weights.
surface_contents:
- supports: [desk]
  mean_count: 5
  weights: {keyboard: 0.7, laptop: 2, book: 3, clutter: 4, lamp: 1.3, telephone: 1.2, mug: 1, bottle: 1, printer: 1.2,
    box: 1, mouse: 1, speaker: 0.5, bag: 0.4}
- supports: [table, coffee table]
  mean_count: 1.3
  weights: {book: 2, clutter: 3, laptop: 1, mug: 1, bottle: 1, bowl: 0.7, box: 1, plant: 0.6, vase: 0.5, telephone: 0.5,
    monitor: 0.6, bag: 0.4, remote: 0.4, printer: 0.3, microwave: 0.15}
- supports: [counter]
  mean_count: 3
  weights: {microwave: 1.6, toaster: 1, coffee maker: 1.3, kettle: 0.8, bottle: 2.5, clutter: 3, bowl: 0.7, pot: 0.6,
    box: 0.7, mug: 0.7, toilet paper: 0.4}
- supports: [nightstand, end table]
  mean_count: 1.5
  weights: {lamp: 5, telephone: 1, book: 1, clutter: 1.5, bottle: 0.7, tissue box: 0.5, plant: 0.4}
- supports: [dresser, cabinet, file cabinet, tv stand, piano, fireplace]
  mean_count: 1.7
  weights: {lamp: 2, picture: 0.4, plant: 1, book: 2, box: 1.5, clutter: 3, vase: 0.7, bottle: 0.7, speaker: 0.4,
    bag: 0.4, printer: 0.5, tissue box: 0.4}
- supports: [shelf, wall shelf, cart]
  mean_count: 7
  weights: &storage_weights {box: 3, clutter: 3, book: 2, storage bin: 1, bottle: 1, clothes: 0.7, shoes: 0.5,
    plant: 0.3, bag: 0.5}
- supports: [bookshelf]
  mean_count: 2.5
  weights: *storage_weights
- supports: [wardrobe, washing machine, box]
  mean_count: 0.5
  weights: *storage_weights
- supports: [window]
  mean_count: 0.4
  weights: {plant: 2, bottle: 2, clutter: 2, book: 1, vase: 1}
- supports: [refrigerator]
  mean_count: 0.6
  weights: {microwave: 1, box: 2, clutter: 2}
- supports: [bed]
  mean_count: 1
  weights: {blanket: 2, clothes: 2, pillow: 1.5, backpack: 1, bag: 0.5, laptop: 0.4, stuffed animal: 0.7, book: 0.4}
- supports: [sofa, armchair, bench]
  mean_count: 0.45
  weights: {blanket: 1.5, clothes: 1, pillow: 3, backpack: 1, bag: 1}
- supports: [chair]
  mean_count: 0.08
  weights: {clothes: 1, backpack: 1, bag: 1}
- supports: [stove]
  mean_count: 0.7
  weights: {pot: 2, kettle: 1}
