# The model-written words that a camera view is contrasted with, besides the classes of vocabulary.yaml.
# After a change, run tools/embed_lexicon.py.

# What a view shows when it shows no object.
backgrounds: [blank wall, tiled floor, wooden floor, corner of a room, empty table top,
  shadow, blurry texture, darkness]

# Nouns by the plausible range of their longest side in metres, for a partial view too. "noun: class" is a kind of
# that class.
nouns:
- length: [0, 0.45]
  names: [pen, pencil, marker, eraser, scissors, stapler, hole punch, ruler, tape dispenser, roll of tape, glue stick,
    sticky notes, calculator, pen holder, business card, greeting card, wallet, keys, coins, glasses, sunglasses,
    wristwatch, smartphone, charger, usb stick, hard drive, battery, webcam, camera, game controller, joystick,
    computer mouse pad, alarm clock, light bulb, light switch, power outlet, thermostat, smoke detector, door handle,
    flashlight, candle, lighter, ashtray, coaster, fork, knife, spoon, spatula, whisk, ladle, grater, corkscrew,
    salt shaker, pepper mill, spice jar, jar, drinking glass, wine glass, "paper cup": mug, "teacup": mug, egg,
    "apple": fruit, "banana": fruit, "lemon": fruit, "pear": fruit, "grapes": fruit, "strawberries": fruit, tomato,
    potato, onion, carrot, cucumber, bell pepper, cheese, butter, yogurt, sandwich, donut, muffin, cookies, candy,
    chocolate bar, chewing gum, tea bags, sponge, bar of soap, toothbrush, toothpaste, razor, comb, hairbrush,
    deodorant, perfume, lipstick, lotion, hand sanitizer, wet wipes, pill bottle, syringe, thermometer, bandage,
    face mask, screwdriver, pliers, wrench, tape measure, padlock, screws, circuit board, "tennis ball": ball,
    "baseball": ball, dice, playing cards, puzzle cube, rubber duck, toy car, figurine, compact disc, socks, gloves]
- length: [0, 0.9]
  names: [sheet of paper, stack of papers, envelope, folder, ring binder, clipboard, notepad, magazine, newspaper,
    calendar, sign, label, barcode, qr code, tablet computer, headphones, microphone, router, game console, projector,
    radio, record player, dvd player, typewriter, scanner, power strip, cables, extension cord, desk organizer,
    letter tray, globe, trophy, sculpture, candlestick, lantern, "flower pot": plant, bouquet of flowers, watering can,
    "cactus": plant, "orchid": plant, blender, food processor, stand mixer, rice cooker, air fryer, toaster oven,
    waffle iron, teapot, coffee pot, thermos, jug, frying pan, colander, cutting board, knife block, dish rack, tray,
    baking sheet, lunch box, food container, fruit basket, bread, cake, pizza, salad, pineapple, watermelon, pumpkin,
    "cereal box": box, bag of chips, milk carton, "wine bottle": bottle, "beer bottle": bottle, "cooking oil": bottle,
    "ketchup": bottle, "spray bottle": bottle, "shampoo": bottle, "detergent": bottle, paper towel roll, napkins,
    faucet, shower head, hair dryer, hand dryer, bathroom scale, kitchen scale, toilet brush, plunger, clothes iron,
    clothes hanger, sewing machine, ball of yarn, dustpan, hammer, power drill, hand saw, toolbox, paint can,
    paintbrush, first aid kit, microscope, oscilloscope, soldering iron, security camera, exit sign, fire alarm,
    air vent, fuse box, hat, baseball cap, helmet, hard hat, belt, "slippers": shoes, "boots": shoes, "handbag": bag,
    "plastic bag": bag, "paper bag": bag, briefcase, "basketball": ball, "soccer ball": ball, frisbee, dumbbell,
    tennis racket, dartboard, chessboard, board game, jigsaw puzzle, building blocks, doll, toy, balloon, gift,
    drone, robot vacuum, pet bowl, litter box, violin, ukulele, trumpet, cat, bird, hand]
- length: [0.25, 2.2]
  names: [vacuum cleaner, broom, mop, umbrella, walking cane, crutches, walking frame, wheelchair, stroller, high chair,
    baby car seat, ironing board, drying rack, coat rack, shoe rack, wine rack, magazine rack, display rack, towel rail,
    easel, flip chart, tripod, music stand, lectern, telescope, drum kit, harp, cello, saxophone, synthesizer,
    amplifier, guitar case, skateboard, scooter, skis, golf clubs, yoga mat, exercise bike, punching bag, bean bag,
    rocking horse, dollhouse, aquarium, bird cage, dog bed, cat tree, dog, air conditioner, air purifier,
    space heater, water heater, paper shredder, 3d printer, safe, mailbox, cooler box, barrel, gas cylinder,
    traffic cone, wet floor sign, pallet, hand truck, shopping cart, wheelbarrow, lawn mower, shovel, garden hose, tire,
    barbecue grill, robot, robot arm, mannequin, flag, wall map, tapestry, doormat, chandelier, scarf, apron,
    "fern": plant, "trash bag": bag, "sleeping bag": blanket, firewood]
- length: [0.7, 9]
  names: [pool table, foosball table, table tennis table, workbench, treadmill, rowing machine, weight bench,
    vending machine, arcade machine, pinball machine, cash machine, server rack, display case, crib, hospital bed,
    hammock, tent, trampoline, christmas tree, "palm tree": plant, projector screen, banner, room divider, railing,
    fence, pipes, elevator, surfboard, kayak, motorcycle, car, forklift, conveyor belt, lathe]

# An attribute is contrasted with the others of its group. Each lists its synonyms, and its key goes before a noun.
attributes:
  material:
    wooden: [wood, timber, oak, pine, walnut, plywood]
    metal: [metallic, steel, stainless, stainless steel, aluminium, aluminum, iron, chrome]
    plastic: []
    fabric: [cloth, textile, upholstered]
    leather: []
    glass: []
    ceramic: [porcelain, china]
    cardboard: [paper]
    stone: [marble, granite, concrete]
    wicker: [rattan, woven]
  pattern:
    plain: [unpatterned]
    striped: [stripes, stripy, stripey]
    checkered: [chequered, checked, plaid, tartan]
    polka dot: [polka dots, polka, dot, dots, dotted, spots, spotted, spotty]
    floral: [flowery, flowered]
  shape:
    round: [circular, oval]
    rectangular: []
  opening:
    open: [opened, ajar, half open]
    closed: [shut]
  content:
    empty: []
    full: [filled]
# The groups that can change while an object keeps its id.
state_groups: [opening, content]
# An attribute's embedding is the mean change that it makes to these nouns' embeddings.
carrier_nouns: [chair, box, bag, cabinet, bowl, object]

# The last words of nouns that name no object, although a view of one resembles them.
non_objects: [room, kitchen, kitchenette, bathroom, restroom, bedroom, office, lounge, hall, hallway, corridor, lobby,
  garage, garden, lab, laboratory, workshop, warehouse, basement, attic, balcony, study, library, classroom, ward, gym,
  house, home, apartment, building, area, zone, corner, side, entrance, exit, wall, walls, floor, ground, ceiling,
  me, one, ones]
