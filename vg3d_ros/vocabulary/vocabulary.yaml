# The object categories of the bundled weights. Their order defines the class indices.
# Wall, floor and ceiling come first. From "mug" on, a category is portable: a query may call it "the object".
#   synonyms:           other nouns for the category
#   subcategories:      other categories that this name also refers to
#   similar_categories: categories that people or the networks confuse it with
#   length:             the plausible range of its longest side in metres, for a partial view too
#   asset_names:        its meshes in the Sweet Home 3D catalogues
wall: {}
floor: {}
ceiling: {}
chair: {length: [0.35, 1.7], synonyms: [seat, dining chair, kitchen chair, side chair, folding chair], subcategories: [office chair, armchair], similar_categories: [stool], asset_names: [Chair, Chair with cushion, Oak chair, Folding chair, Cafe chair, Plastic chair, Teck chair, Class seat, Osaka chair]}
office chair: {length: [0.35, 1.7], synonyms: [desk chair, computer chair, rolling chair, swivel chair, chair with wheels, task chair], similar_categories: [chair, armchair]}
armchair: {length: [0.35, 1.7], synonyms: [arm chair, sofa chair, lounge chair, easy chair, recliner, club chair, couch chair], similar_categories: [chair, sofa], asset_names: [Armchair, Winchester armchair, Modern armchair, Rattan armchair]}
sofa: {length: [0.9, 6], synonyms: [couch, couch, settee, loveseat, love seat, sectional, futon], similar_categories: [armchair, bench], asset_names: [Sofa, Couch, Corner sofa, Winchester sofa, Futon couch, Burlap sofa, Clear sofa, Sofa 2 seats, Sofa 3 seats, Rattan sofa, Convertible sofa BZ]}
stool: {length: [0.25, 1.7], synonyms: [bar stool, barstool, step stool], similar_categories: [chair, ottoman, end table], asset_names: [Stool, Bar stool, Bar chair]}
bench: {length: [0.4, 9], synonyms: [piano bench, pew], similar_categories: [ottoman, coffee table, sofa], asset_names: [Bench, Piano bench, Painted bench]}
ottoman: {length: [0.25, 1.7], synonyms: [footstool, foot rest, footrest, pouf, hassock], similar_categories: [stool, coffee table], asset_names: [Armchair ottoman, Puff]}
bed: {length: [1.0, 4], synonyms: [mattress, double bed, single bed, twin bed, queen bed, bunk bed, cot], asset_names: [Bed, Iron bed, Bunk bed, Hospital bed, Day bed, Child bed, Captain's bed, Mezzanine bed, Opened convertible sofa BZ]}
pillow: {length: [0.15, 1.4], synonyms: [cushion, throw pillow, bed pillow], similar_categories: [blanket]}
table: {length: [0.4, 9], synonyms: [dining table, kitchen table, conference table, work table, meeting table, dinner table], subcategories: [coffee table, end table, desk], similar_categories: [counter, nightstand], asset_names: [Table, Oak table, Round table, Cafe table, Folding table, Black table, Wooden table, Wooden alder table, Wooden teak table, Table with tablecloth, Table on trestles, Bar table, Workbench]}
coffee table: {length: [0.4, 2.5], synonyms: [low table, center table, cocktail table], similar_categories: [table, end table, ottoman], asset_names: [Coffee table, Rattan table]}
end table: {length: [0.35, 1.7], synonyms: [side table, accent table, lamp table, corner table], similar_categories: [nightstand, coffee table, table]}
desk: {length: [0.4, 9], synonyms: [computer desk, office desk, writing desk, workstation, work desk, study desk], similar_categories: [table], asset_names: [Desk, Desk table, Wooden desk, Dressing table]}
counter: {length: [0.4, 9], synonyms: [countertop, counter top, kitchen counter, worktop, bathroom counter, kitchen island], similar_categories: [table, kitchen cabinet, bathroom vanity]}
piano: {length: [0.7, 3], synonyms: [upright piano, electric piano], asset_names: [Upright piano, Grand piano]}
cart: {length: [0.4, 2.5], synonyms: [trolley, utility cart, rolling cart], similar_categories: [shelf]}
cabinet: {synonyms: [cupboard, storage cabinet, cabinets, sideboard, credenza, locker, hutch], subcategories: [kitchen cabinet, file cabinet, bathroom vanity, dresser, wardrobe], similar_categories: [nightstand, tv stand, shelf], asset_names: [Cupboard, Glass door cabinet, High cabinet, Locked locker, Lower cabinet, Small lower cabinet, Upper cabinet, Island, Safe]}
kitchen cabinet: {synonyms: [kitchen cabinets, kitchen cabinets, kitchen cupboard, set of cabinets, row of cabinets, wall cabinet], similar_categories: [cabinet, bathroom vanity]}
bathroom vanity: {length: [0.4, 9], synonyms: [vanity, bathroom cabinet, sink cabinet], similar_categories: [cabinet, kitchen cabinet, counter]}
file cabinet: {length: [0.4, 2.5], synonyms: [filing cabinet, file drawer, drawer unit], similar_categories: [cabinet, nightstand, dresser], asset_names: [Filing cabinet]}
dresser: {length: [0.4, 9], synonyms: [chest of drawers, drawers, bureau, set of drawers, chest], similar_categories: [cabinet, nightstand, file cabinet], asset_names: [Dresser with drawers, Drawers cabinet]}
nightstand: {length: [0.35, 1.7], synonyms: [night stand, bedside table, night table, bedside cabinet], similar_categories: [end table, dresser, cabinet], asset_names: [Bedside table]}
wardrobe: {length: [0.4, 9], synonyms: [closet, armoire, wardrobe closet, wardrobe cabinet], similar_categories: [cabinet], asset_names: [Wardrobe]}
tv stand: {length: [0.4, 9], synonyms: [television stand, entertainment center, media console, tv cabinet], similar_categories: [cabinet, dresser, shelf], asset_names: [TV stand, Television cabinet]}
bookshelf: {length: [0.4, 9], synonyms: [bookcase, book shelf, bookshelves, book case], subcategories: [shelf], similar_categories: [wall shelf, cabinet], asset_names: [Bookcase, Full bookcase]}
shelf: {synonyms: [shelves, shelving unit, rack, storage shelf, shelving, shoe rack, organizer], subcategories: [bookshelf, wall shelf], similar_categories: [cabinet], asset_names: [Shelves, Vertical shelves]}
wall shelf: {synonyms: [floating shelf, ledge, hanging shelf], similar_categories: [shelf, bookshelf]}
refrigerator: {length: [0.4, 2.5], synonyms: [fridge, fridge, freezer, icebox], similar_categories: [cabinet, wardrobe], asset_names: [Refrigerator, Fridge, Large fridge, Chest freezer]}
stove: {length: [0.4, 2.5], synonyms: [oven, cooker, range, stovetop, cooktop], similar_categories: [dishwasher], asset_names: [Stove, Cooker, Large stove]}
range hood: {length: [0.4, 2.5], synonyms: [hood, extractor, stove hood, vent hood], asset_names: [Range hood, Hood]}
dishwasher: {length: [0.4, 2.5], synonyms: [dish washer], similar_categories: [kitchen cabinet, washing machine]}
washing machine: {length: [0.4, 2.5], synonyms: [washer, dryer, clothes dryer, laundry machine], asset_names: [Washing machine, Clothes washing machine, Dryer machine]}
microwave: {length: [0.15, 1.4], synonyms: [microwave oven, toaster oven], similar_categories: [printer], asset_names: [Microwave, Small oven]}
toaster: {length: [0.05, 0.7], asset_names: [Toaster]}
coffee maker: {length: [0.08, 1.3], synonyms: [coffee machine, espresso machine, coffee pot], asset_names: [Coffee maker, Coffee machine, Coffee brewer]}
water cooler: {length: [0.4, 2.5], synonyms: [water dispenser, water fountain], asset_names: [Water cooler]}
tv: {length: [0.4, 2.5], synonyms: [television, tv screen, flat screen, telly, television set], similar_categories: [monitor, picture], asset_names: [TV, "TV 16:9"]}
monitor: {length: [0.15, 1.4], synonyms: [computer monitor, screen, computer screen, display, computer], subcategories: [tv], similar_categories: [laptop], asset_names: [Apple iMac 2004, Apple iMac 1998]}
laptop: {length: [0.08, 1.3], synonyms: [laptop computer, notebook computer], similar_categories: [monitor], asset_names: [Laptop, Apple iBook]}
keyboard: {length: [0.08, 1.3], synonyms: [computer keyboard], asset_names: [Keyboard]}
computer tower: {length: [0.15, 1.4], synonyms: [pc, cpu, desktop computer, computer case, pc tower], similar_categories: [speaker]}
printer: {length: [0.15, 1.4], synonyms: [scanner, fax machine, laser printer], subcategories: [copier], similar_categories: [microwave], asset_names: [Inkjet printer and scanner]}
copier: {length: [0.4, 2.5], synonyms: [copy machine, photocopier, xerox machine], similar_categories: [printer]}
telephone: {length: [0.05, 0.7], synonyms: [phone, desk phone, landline], asset_names: [Phone]}
speaker: {length: [0.15, 1.7], synonyms: [loudspeaker, subwoofer, amplifier], similar_categories: [computer tower], asset_names: [Speaker]}
fan: {length: [0.1, 2.5], synonyms: [electric fan, floor fan, standing fan], asset_names: [Table fan]}
toilet: {length: [0.35, 1.7], synonyms: [commode, loo, toilet bowl, toilet seat], similar_categories: [urinal], asset_names: [Toilets unit]}
urinal: {length: [0.15, 1.4], similar_categories: [toilet], asset_names: [Urinal]}
sink: {length: [0.15, 1.7], synonyms: [basin, washbasin, bathroom sink, kitchen sink, wash basin], similar_categories: [bathroom vanity]}
bathtub: {length: [0.7, 3], synonyms: [tub, bath, bath tub], asset_names: [Bath]}
shower: {synonyms: [shower stall, shower cubicle, shower walls], similar_categories: [bathroom stall]}
bathroom stall: {synonyms: [stall, toilet stall, cubicle, partition, divider], similar_categories: [door]}
towel: {length: [0.15, 1.7], synonyms: [bath towel, hand towel, washcloth], similar_categories: [jacket, clothes], asset_names: [Towel]}
toilet paper: {length: [0.05, 0.7], synonyms: [toilet roll, roll of toilet paper, toilet paper holder, toilet paper dispenser, paper towel roll]}
paper towel dispenser: {length: [0.08, 1.3], synonyms: [towel dispenser, hand dryer, dispenser], similar_categories: [soap dispenser]}
soap dispenser: {length: [0.05, 0.7], synonyms: [hand sanitizer, soap], similar_categories: [paper towel dispenser]}
door: {length: [0.7, 5], synonyms: [doorway, doors, entrance, exit, closet door, door frame, entry door, double doors, stall door], similar_categories: [bathroom stall]}
window: {synonyms: [windows, glass window, window frame, windowsill, window pane], similar_categories: [blinds]}
blinds: {synonyms: [window blinds, shades, window shade, shutters], similar_categories: [window, curtain]}
curtain: {synonyms: [curtains, drapes, window curtain, drape], subcategories: [shower curtain], similar_categories: [blinds, window]}
shower curtain: {synonyms: [bath curtain], similar_categories: [curtain]}
picture: {synonyms: [painting, poster, photo, artwork, picture frame, photograph, framed picture, wall art, portrait, sign], similar_categories: [bulletin board, mirror]}
mirror: {synonyms: [wall mirror, bathroom mirror, looking glass], similar_categories: [picture, window]}
whiteboard: {synonyms: [white board, blackboard, chalkboard, dry erase board, board, projector screen], similar_categories: [bulletin board]}
bulletin board: {synonyms: [notice board, cork board, pinboard], similar_categories: [whiteboard, picture]}
clock: {length: [0.08, 1.3], synonyms: [wall clock]}
radiator: {synonyms: [heater, heating unit, air conditioner, ac unit], asset_names: [Radiator]}
fireplace: {length: [0.4, 9], synonyms: [hearth, mantel, fire place], asset_names: [Fireplace]}
column: {synonyms: [pillar, post, support beam]}
stairs: {synonyms: [staircase, steps, stairway]}
ceiling light: {length: [0.1, 2.5], synonyms: [ceiling lamp, chandelier, pendant light, light fixture, hanging lamp], similar_categories: [lamp]}
fire extinguisher: {length: [0.15, 1.4], synonyms: [extinguisher], asset_names: [Extinguisher]}
rug: {synonyms: [carpet, mat, doormat, bath mat, area rug]}
trash can: {length: [0.15, 1.7], synonyms: [bin, garbage, trash, waste can, trash bin, garbage can, wastebasket, waste bin, recycling bin, trashcan, rubbish bin, garbage bin, dustbin, recycle bin, waste basket], similar_categories: [bucket, laundry basket, storage bin], asset_names: [Dustbin, Bullet trash can, Recycling bin, Residential trashcan]}
storage bin: {length: [0.15, 1.7], synonyms: [container, crate, tote, storage container, plastic tub, storage box], similar_categories: [box, trash can, laundry basket], asset_names: [Crate]}
laundry basket: {length: [0.15, 1.4], synonyms: [hamper, laundry hamper, basket, clothes basket], similar_categories: [trash can, storage bin], asset_names: [Clothes basket]}
bucket: {length: [0.08, 1.3], synonyms: [pail], similar_categories: [trash can]}
box: {length: [0.1, 2.5], synonyms: [toolbox, shoebox, carton, package, boxes, parcel, cereal box], subcategories: [tissue box], similar_categories: [storage bin], asset_names: [Cardboard box, Open cardboard box, Box]}
backpack: {length: [0.15, 1.4], synonyms: [rucksack, back pack, book bag, school bag, knapsack], similar_categories: [bag, clothes, suitcase], asset_names: [Backpack]}
bag: {length: [0.15, 1.4], synonyms: [handbag, purse, duffel bag, shopping bag, tote bag, sack], subcategories: [backpack], similar_categories: [clothes], asset_names: [Handbag]}
suitcase: {length: [0.15, 1.4], synonyms: [luggage, briefcase, travel bag, case], similar_categories: [backpack, bag], asset_names: [Suitcase, Briefcase]}
shoes: {length: [0.08, 1.3], synonyms: [shoe, pair of shoes, sneakers, boots, slippers, sandals], asset_names: [Sneakers, Slippers, Woman shoes, Mocassin]}
clothes: {length: [0.1, 2.5], synonyms: [clothing, pile of clothes, laundry, shirt, pants], subcategories: [jacket], similar_categories: [blanket, towel], asset_names: [Folded clothes]}
jacket: {length: [0.15, 1.7], synonyms: [coat, hoodie, robe, sweater], similar_categories: [clothes, towel], asset_names: [Jacket, Suit, Dress]}
blanket: {synonyms: [comforter, quilt, duvet, throw], similar_categories: [clothes, pillow]}
lamp: {length: [0.1, 2.5], synonyms: [light, table lamp, desk lamp, floor lamp, reading lamp, lampshade], similar_categories: [ceiling light], asset_names: [Desk lamp, Lamp, Little lamp]}
plant: {length: [0.1, 2.5], synonyms: [potted plant, houseplant, flowers, flower pot, tree, fern], similar_categories: [vase], asset_names: [Little plant, Decorative plant, Orchids, Spathiphyllum, Spider plant, Succulent plant]}
guitar: {length: [0.4, 2.5], synonyms: [guitar case, instrument], asset_names: [Electric guitar]}
bicycle: {length: [0.4, 2.5], synonyms: [bike], asset_names: [Bicycle, Bike]}
ladder: {length: [0.4, 9], synonyms: [step ladder, stepladder], asset_names: [Step ladder, Small step ladder]}
ball: {length: [0.08, 1.3], synonyms: [football, basketball, exercise ball, soccer ball]}
stuffed animal: {length: [0.08, 1.3], synonyms: [teddy bear, plush toy, toy, doll], asset_names: [Teddy bear]}
person: {length: [0.4, 2.5], synonyms: [man, woman, human, guy], asset_names: [Male, Female, Holding female, Holding male]}
mug: {length: [0.03, 0.45], synonyms: [cup, cup, coffee mug, coffee cup, glass, teacup], similar_categories: [can], asset_names: [Coffee mug, Cup, Plastic cup]}
bottle: {length: [0.05, 0.7], synonyms: [water bottle, wine bottle, flask, shampoo, spray bottle], similar_categories: [can], asset_names: [Bottle, Wine bottle, Beer bottle, Spray bottle]}
can: {length: [0.03, 0.45], synonyms: [soda can, tin, jar, canister, cylinder], similar_categories: [mug, bottle]}
bowl: {length: [0.05, 0.7], synonyms: [dish, cereal bowl], similar_categories: [plate, pot], asset_names: [Bowl]}
plate: {length: [0.05, 0.7], synonyms: [saucer, dinner plate, tray], similar_categories: [bowl], asset_names: [Plate]}
pot: {length: [0.05, 0.7], synonyms: [pan, saucepan, frying pan], similar_categories: [bowl], asset_names: [Large pan]}
kettle: {length: [0.05, 0.7], synonyms: [teapot, tea kettle, pitcher, jug], asset_names: [Teapot]}
vase: {length: [0.08, 1.3], synonyms: [flower vase, urn], similar_categories: [bottle], asset_names: [Vase]}
book: {length: [0.08, 1.3], synonyms: [books, notebook, stack of books, magazine, binder, papers], similar_categories: [box]}
tissue box: {length: [0.05, 0.7], synonyms: [tissues, box of tissues], similar_categories: [box]}
fruit: {length: [0.03, 0.45], synonyms: [apple, orange, peach, piece of fruit], similar_categories: [ball]}
remote: {length: [0.03, 0.45], synonyms: [remote control, controller, tv remote]}
mouse: {length: [0.03, 0.45], synonyms: [computer mouse]}
clutter: {synonyms: [stuff, junk], asset_names: [Mixer, Blender, Knife stand, Bread box, Kitchen scale, Utensils pot, Broom, Deep fryer, Baby high chair, Toilet brush, Potty, Video projector, PlayStation, Radio, Mini stereo, Barrel, Treadmill, Indoor bike, Clothes horse, Electric water heater, Gaz water heater, Furnace, Stroller, Tricycle, Letter tray, Rocking horse, Doll house, Helmet, Cone, Wood logs, Sleeping bag]}
