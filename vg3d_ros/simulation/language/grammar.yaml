# The model-written grammar of the training queries.
# {a|b} is a random choice, and <name> is a random entry of `phrases`.
# An attribute or a relation lists its templates by syntactic form:
#   prenominal:  before the noun
#   postnominal: after the noun, or after "it is"
#   standalone:  a sentence of its own
#   fronted:     before the target is named; the target follows, unless the template has TARGET or THIS
#   paired:      postnominal, with one plural for both anchors
#   inverse:     names the relation of the anchor to the target, whose first postnominal template fills RELATION
# Placeholders:
#   @             the anchor's noun phrase
#   LAST_ANCHOR   a repeated mention of the anchor
#   TARGET, THIS  the target's noun phrase, with "the" or with "this"
#   IT            a repeated mention of the target ("it", "the chair")
#   PLURAL        the plural of the target's noun

colours:
  black: [black, black, black, jet black, dark black, all black]
  grey: [grey, grey, gray, gray, silver, charcoal, dark gray, light grey, stainless steel, grayish]
  white: [white, white, white, off white, ivory, bright white]
  beige: [beige, tan, cream, light brown, sand colored, khaki, light wood, light tan, taupe]
  brown: [brown, brown, brown, brown, dark brown, chocolate, reddish brown, mahogany, dark wood, brownish]
  red: [red, red, maroon, burgundy, crimson, dark red]
  orange: [orange, rust, peach colored]
  yellow: [yellow, yellow, gold, mustard]
  green: [green, green, olive, lime green, dark green]
  blue: [blue, blue, blue, navy, teal, light blue, dark blue, turquoise, bluish, aqua]
  purple: [purple, violet, lavender]
  pink: [pink, rose, salmon]

attributes:
  dark: {prenominal: [dark, darker, dark colored, darkest], postnominal: ["{dark|darker} {in color|colored|}", "the {darker|darkest} {one|of the two}", "not the {light|lighter} one"]}
  light: {prenominal: [light colored, lighter, pale, lightest, bright], postnominal: ["{light|lighter} in color", "the {lighter|lightest} {one|of the two}", "not the {dark|darker} one"]}
  big: {prenominal: [big, large, large, huge, wide, oversized], postnominal: ["{quite|fairly|very} {big|large}"]}
  small: {prenominal: [small, small, little, tiny, mini, narrow], postnominal: ["{quite|fairly|very} small"]}
  tall: {prenominal: [tall, high], postnominal: ["{quite|very} tall"]}
  low: {prenominal: [short, low], postnominal: [low to the ground]}
  long: {prenominal: [long, long, lengthy, elongated], postnominal: ["{quite|very} long"]}
  square: {prenominal: [square, round, round, circular, square shaped], postnominal: ["{round|square|circular} in shape"]}
  oblong: {prenominal: [rectangular, oblong, rectangle, oval], postnominal: [rectangular in shape, shaped like a rectangle]}
  biggest: {prenominal: [biggest, largest, larger, bigger], postnominal: ["the {biggest|largest|larger|bigger} {one|of them|of the two|in the room}", "{bigger|larger} than the {other|others|rest}", "the {biggest|largest|larger|bigger} <partitive_suffix>", "not the {small|smaller|little} {one|ones|PLURAL}"]}
  smallest: {prenominal: [smallest, smallest, smaller, smaller, tiniest, littlest, narrower, thinner, skinnier], postnominal: ["the {smallest|smaller} {one|of them|of the two|in the room}", "{smaller|narrower} than the {other|others|rest}", "the {smallest|smaller} <partitive_suffix>", "not the {big|bigger|large|larger} {one|ones|PLURAL}"]}
  tallest: {prenominal: [tallest, taller], postnominal: ["the {tallest|taller} {one|of them|of the two}", "taller than the {other|others|rest}", "the {tallest|taller} <partitive_suffix>", "not the {short|shorter} one"]}
  shortest: {prenominal: [shortest, shorter], postnominal: ["the {shortest|shorter} {one|of them|<partitive_suffix>}", "shorter than the {other|others|rest}", "not the {tall|taller} one"]}
  longest: {prenominal: [longest, longer, widest, wider], postnominal: ["the {longest|longer|wider} {one|of them|of the two}"]}
  highest: {prenominal: [highest, upper, top, topmost, higher, overhead], postnominal: ["{highest|higher|high} up", at the top, on top, "{closest|closer} to the ceiling", "{higher|highest} {on the wall|off the ground}", "the {top|upper|highest} {one |}<partitive_suffix>", "{on top of|above} the {other|others|rest}"]}
  lowest: {prenominal: [lowest, lower, bottom, bottommost], postnominal: ["{lowest|lower} down", at the bottom, on the bottom, "{closest|closer} to the {floor|ground}", "{lower|lowest} on the wall", "the {bottom|lower|lowest} {one |}<partitive_suffix>", "{under|below} the {other|others|rest}"]}
  corner: {prenominal: [corner], postnominal: ["{in|at|in|near|tucked into|closest to} {the|a} {corner|corner|corner|far corner|back corner|very corner|<compass> corner} {of the room|of the <room>|}"]}
  central: {postnominal: ["in the {middle|center|centre} of the {room|room|<room>|floor}", "{near|closest to|toward} the {middle|center} of the room", "not in {the|a} corner", out in the open, "away from the {wall|walls}", "not {against|touching|by} {the|a|any} wall"]}
  by wall: {postnominal: ["{against|up against|along|by|next to|near|touching|closest to|pushed against} {the|a} <wall>", with its back to the wall]}
  on floor: {postnominal: ["on the {floor|ground|floor}", "on the <appearance> {floor|flooring}", "{down |}{on|near|at} {the floor|floor level}", "floor {mounted|standing}"]}
  on wall: {prenominal: [wall mounted, hanging], postnominal: ["{on|hanging on|mounted on|attached to|hung on|affixed to|high on} {the|a} <wall>"]}
  alone: {prenominal: [lone, solitary, isolated], postnominal: ["{all |}{by itself|alone|on its own}", "{apart|away|separate} from the {others|rest|other PLURAL}", "not {with|near|next to} the {others|other PLURAL}", "not in {the|a} {group|row|pair}", "with nothing {else |}{near|next to|around} it"]}
  leftmost: {prenominal: [leftmost, leftmost, left most, left-most, left, left, far left, left hand, left side, "{back|front} left"], postnominal: ["{in|at|on} the {back|front|near} left", "{the |}{furthest|farthest|last} one {to|on} the left", "not {the one |}on the right", "{on|to|at} the {left|far left|left side|left hand side|left end|very left}", "on the left", "on the left {side |}of the room", "{furthest|farthest|all the way} {to the |}left", "{the |}first {from|on} the left", "{the |}{left|leftmost|farthest left|far left} {one |}<partitive_suffix>", "{on|at|to} the {left|far left|left end} <partitive_suffix>", "the first {one |}{from|counting|going} left to right", "the last {one |}{on|to} the left"]}
  rightmost: {prenominal: [rightmost, rightmost, right most, right-most, right, right, far right, right hand, right side, "{back|front} right"], postnominal: ["{in|at|on} the {back|front|near} right", "{the |}{furthest|farthest|last} one {to|on} the right", "not {the one |}on the left", "{on|to|at} the {right|far right|right side|right hand side|right end|very right}", "on the right", "on the right {side |}of the room", "{furthest|farthest|all the way} {to the |}right", "{the |}first {from|on} the right", "{the |}{right|rightmost|farthest right|far right} {one |}<partitive_suffix>", "{on|at|to} the {right|far right|right end} <partitive_suffix>", "the last {one |}{from|counting|going} left to right", "the last {one |}{on|to} the right"]}
  middle: {prenominal: [middle, center, central], postnominal: ["in the {middle|center|centre}", "the {middle|center} one", "between the {other two|others}", "{between|in between|in the middle of} {two|2|the two} {other |}PLURAL", "the middle {one |}of {three|3|the three}", in the middle of the row, "{in the middle|the middle one|the center one} <partitive_suffix>"]}
  second from left: {postnominal: ["{the |}{second|2nd} {one |}from {the left|the left|left to right}"]}
  second from right: {postnominal: ["{the |}{second|2nd} {one |}from the right"]}
  third from left: {postnominal: ["{the |}{third|3rd} {one |}from {the left|the left|left to right}"]}
  third from right: {postnominal: ["{the |}{third|3rd} {one |}from the right"]}
  nearest me: {prenominal: [closest, nearest, closer, nearby], postnominal: ["{closest|nearest|closer|close|right next|next} to <me>", "{near|nearest|beside|by} <me>", "{the |}{closest|nearest} {one |}to where {I am|you are|I'm standing|we stand}"]}
  farthest from me: {prenominal: [farthest, furthest, far, most distant], postnominal: ["{farthest|furthest|far|farther|further} {away |}from <me>", "{farthest|furthest} away", "{at|in} the back", "across the room from <me>"]}
  my left: {postnominal: ["{on|to|at|off to} {my|your|our|the robot's} left{| side| hand side}", "{to the |}left of <me>"]}
  my right: {postnominal: ["{on|to|at|off to} {my|your|our|the robot's} right{| side| hand side}", "{to the |}right of <me>"]}
  ahead of me: {postnominal: ["{right |directly |}in front of <me>", "{straight |just |}ahead{| of <me>}", "{that |}{I am|you are|I'm|you're} {looking at|facing}"]}
  behind me: {postnominal: ["{right |just |}behind <me>", "at {my|your} back"]}

relations:
  near:
    inverse: [near]
    postnominal: ["{next to|next to|near|near|by|beside|close to|adjacent to|right next to|alongside|right by|over by|not far from|near to|just off} @", "{next to|near|besides|nearby|close by|in line with|to the side of|off to the side of|beside} @", "{to the |}<compass> of @", "on the same {side|wall} as @", "on the side {with|near|of the room with} @", "with @ {next to|beside|near|by} it"]
    standalone: ["{there is|there's|you can see|you will see} @ {next to|near|beside|close to|by} IT", "@ is {next to|near|beside|close to|right by} IT", "IT has @ {next to|beside|near} it", "@ is nearby"]
    fronted: ["{next to|near|by|beside|close to} @{,|} {is|there is|you will find|you'll see|stands|sits}", "{go|walk|head|drive|move} {over |}to @ and <grasp_verb>", "{find|look for|locate} @{.|, then| and} {next to it|beside it|near it} is", "{there is @|@ is|@ sits} {next to|near|beside|close to} THIS"]
  at:
    inverse: [at]
    postnominal: ["{at|at|around|touching|against|pulled up to|pushed in at|tucked into|pushed under|up against|attached to|part of|connected to|with|surrounded by|sitting at|adjoining} @", "between the wall and @", "{at|on|near|toward} {the end|the side|one end|the head|the corner|the foot|the edge|the long side} of @", "{at|on} the {<compass>|far|near|other|short|opposite} {side|end|corner} of @", "{pushed|tucked|slid|pulled} {in|into|in to|up to|out from} @"]
    standalone: ["@ {touches|is touching|is pushed against} IT", "IT {goes with|belongs to|touches} @"]
    fronted: ["{at|around|against} @{,|} {is|there is|sits}"]
  closest:
    postnominal: ["{closest|nearest|closer|nearer} to @", "nearest @", "the {closest|nearest} {one |}to @", "{on|at} the {end|side} {closest|nearest} to @", "{toward|towards} @", "the first {one |}{from|after|next to} @"]
    standalone: ["@ is {closest|nearest} to IT", "{pick|choose|it is|you want} the one {closest|nearest|closer} to @", "IT is {closer|nearer} to @ than the {other|other one|others|rest}"]
    fronted: ["{look for|find|start at|spot} @{.|, then| and} <selection> TARGET <relative_clause> {closest|nearest} to it"]
  farthest:
    postnominal: ["{farthest|furthest|farther|further|far|far away|farthest away|furthest away|away|most distant} from @", "not {next to|near|by|close to|closest to|beside|above|under|in front of|touching} @", "across the room from @", "the {farthest|furthest} {one |}from @", "on the {other|opposite|far} {side|end} {of the room |}from @"]
    standalone: ["{pick|choose|it is|you want} the one {farthest|furthest|further} from @", "not the one {by|near|next to|closest to} @", "IT is {farther|further} from @ than the {other|other one|others|rest}"]
  on:
    inverse: [below]
    postnominal: ["{on|on|on top of|on top of|atop|upon|resting on|lying on|standing on|supported by|set on} @", "on {the top|the top|the edge|the end|the corner|the back|the middle|the surface} of @", "one of {two|three|several} {|PLURAL} {on|atop} @"]
    standalone: ["@ {holds|supports|is holding|is under} IT", "IT {rests|lies|stands|sits} on @"]
    fronted: ["{on|on top of} @{,|} {is|there is|sits|lies|you will find}", "{go|walk|head|drive} {over |}to @ and <grasp_verb>", "from @{,|} <grasp_verb>", "there is @ {.|and} on it is", "@ has {two|three|2|several} PLURAL{| on it}{.|,} <selection> TARGET"]
  in:
    postnominal: ["{in|inside|inside of|within|built into|set into|in the middle of} @"]
    fronted: ["{in|inside} @{,|} {is|there is}"]
  above:
    inverse: [below]
    postnominal: ["{above|above|over|just above|directly above|hanging over|hanging above|on the wall above|mounted above|higher than} @"]
    standalone: ["{there is|there's} @ {under|below|beneath|underneath} IT", "@ is {under|below|beneath|underneath} IT", "IT has @ {under|below|beneath} it"]
    fronted: ["{above|over} @{,|} {is|there is|hangs}", "{there is @|@ is} {under|below|beneath} THIS"]
  below:
    inverse: [above]
    postnominal: ["{under|under|below|beneath|underneath|just below|directly under|right under|lower than} @", "with @ {above|over|hanging above} it"]
    standalone: ["{there is|there's} @ {above|over|hanging over} IT", "@ {is|hangs} {above|over} IT", "IT has @ {above|over} it"]
    fronted: ["{under|below|beneath|underneath} @{,|} {is|there is|sits}", "{there is @|@ is|@ hangs} {above|over} THIS"]
  carrying:
    inverse: [on, on, in]
    postnominal: ["with @ {on it|on top|on top of it|sitting on it|in it}", "{holding|supporting} @", "with @", "that has @ {on it|on top}", "{covered in|covered with|full of|filled with|containing|topped with} @"]
    standalone: ["{there is|there's|there are} @ {on|on top of|sitting on} IT", "@ {is|sits|rests|is placed} {on|on top of} IT", "IT has @ {on it|on top|on top of it}", "IT {holds|supports} @"]
    fronted: ["{there is @|@ is|@ sits|someone left @} {|lying|sitting|placed} {on|on top of} THIS"]
  without:
    postnominal: ["{without|with no} @ {on it|on top|near it|}", "that {does not|doesn't} have @ {on it|on top|}"]
    standalone: ["IT {does not|doesn't} have @ {on it|on top|by it}", "there is no @ {on|near} IT"]
  left:
    inverse: [right]
    postnominal: ["{to the left of|to the left of|left of|on the left of|on the left side of|just left of|directly to the left of|on the left hand side of|at the left end of|on the left side of|on the left half of} @", "{on|to|at} the left {to|from|by} @", "{to |}{the |}{immediate|far|front|back|lower|upper} left of @", "with @ {to|on} {its|the} right"]
    standalone: ["{there is|there's} @ {to the right of|on the right of|right of} IT", "@ is {to|on} its right", "@ is {to the right of|on the right side of} IT", "IT has @ {to|on} {its|the} right", "{on|to} the right{,|} {is @|there is @|@ can be seen}", "{to|on} its right is @"]
    fronted: ["{to the left of|left of|on the left side of} @{,|} {is|there is|stands|sits}", "there is @ {.|and} to {its|the} left is"]
  right:
    inverse: [left]
    postnominal: ["{to the right of|to the right of|right of|on the right of|on the right side of|just right of|directly to the right of|on the right hand side of|at the right end of|on the right side of|on the right half of} @", "{on|to|at} the right {to|from|by} @", "{to |}{the |}{immediate|far|front|back|lower|upper} right of @", "with @ {to|on} {its|the} left"]
    standalone: ["{there is|there's} @ {to the left of|on the left of|left of} IT", "@ is {to|on} its left", "@ is {to the left of|on the left side of} IT", "IT has @ {to|on} {its|the} left", "{on|to} the left{,|} {is @|there is @|@ can be seen}", "{to|on} its left is @"]
    fronted: ["{to the right of|right of|on the right side of} @{,|} {is|there is|stands|sits}", "there is @ {.|and} to {its|the} right is"]
  left facing:
    postnominal: ["{on|to} {the|your} left {when|if|as|while} {you are |you're |}{facing|looking at} @", "on the left {when|if|as} you {face|look at} @"]
    fronted: ["<facing> {|the front of }@{,|} {|it is|choose|pick|select|you want} TARGET <relative_clause> {on the left|on your left|to the left|on the left side of it|to the left of LAST_ANCHOR|at the far left}"]
    standalone: ["<facing> @{,|} {it is|it's|IT is|pick|choose|you want} {the one |}{on the left|on your left|to the left|furthest left|on the far left}"]
  right facing:
    postnominal: ["{on|to} {the|your} right {when|if|as|while} {you are |you're |}{facing|looking at} @", "on the right {when|if|as} you {face|look at} @"]
    fronted: ["<facing> {|the front of }@{,|} {|it is|choose|pick|select|you want} TARGET <relative_clause> {on the right|on your right|to the right|on the right side of it|to the right of LAST_ANCHOR|at the far right}"]
    standalone: ["<facing> @{,|} {it is|it's|IT is|pick|choose|you want} {the one |}{on the right|on your right|to the right|furthest right|on the far right}"]
  front:
    inverse: [behind]
    postnominal: ["{in front of|in front of|directly in front of|just in front of|before|at the front of} @", "with its back to @", "with @ behind it"]
    standalone: ["{there is|there's} @ behind IT", "@ is {right |}behind IT", "IT has @ behind it"]
    fronted: ["in front of @{,|} {is|there is|stands}", "<facing> {|the front of }@{,|} <selection> TARGET <relative_clause> in front of {it|LAST_ANCHOR}"]
  behind:
    inverse: [front]
    postnominal: ["{behind|behind|right behind|in back of|at the back of|on the back of|beyond|past} @", "with @ in front of it"]
    standalone: ["{there is|there's} @ in front of IT", "@ is in front of IT", "IT has @ in front of it"]
    fronted: ["behind @{,|} {is|there is|stands}", "<facing> {|the front of }@{,|} <selection> TARGET <relative_clause> {behind|at the back of} {it|LAST_ANCHOR}"]
  facing:
    inverse: [facing]
    postnominal: ["{facing|facing|across from|opposite|opposite to|directly across from|turned toward|pointed at|on the wall opposite} @"]
    standalone: ["IT {faces|looks at|is turned to} @", "@ is {across from|opposite} IT"]
    fronted: ["{across from|opposite} @{,|} {is|there is}"]
  between:
    postnominal: ["{between|between|in between|in the middle of|in the center of|sandwiched between|flanked by} @ and @"]
    paired: ["{between|between|in between|in the middle of|flanked by} @", "with @ on either side"]
    standalone: ["IT has @ on one side and @ on the other"]
    fronted: ["between @ and @{,|} {is|there is}"]

# The names of a room, by the category that identifies it.
room_names: {toilet: [bathroom, bathroom, restroom, washroom], kitchen cabinet: [kitchen, kitchen, kitchenette], bed: [bedroom],
  sofa: [living room, lounge, sitting room], desk: [office, study], washing machine: [laundry room, utility room]}
room_relation:
  postnominal: ["{in|in|in|inside|over in|from} @"]
  fronted: ["in @{,|} {is|there is|you will find}", "{go|walk|head|drive} {to|into} @ and <grasp_verb>"]

# Word substitutions of a speech recogniser.
misrecognitions: {chair: [share, share, cheer, char], chairs: [shares, cheers], shelf: [shell, self], desk: [disk, dusk], bed: [bet, bad],
  sink: [sync, think], door: [dore, dork], stool: [stole, school], couch: [coach], table: [stable, tabel], sofa: [so far, sofer],
  bin: [been, ben], mug: [mark, mag], bowl: [bull], towel: [tall, tile], seat: [seed, seek], lamp: [lamb], box: [blocks],
  right: [write, ride], left: [lift], wood: [would], white: [wide, why], red: [read], blue: [blew], beige: [base, page], by: [buy, bye],
  one: ["1", won], two: [to, too], to: [two], there: [their], ahead: [a head], near: [new], of: [off], on: [and, in], it: [dot it],
  is: [as, has], the: [to, but, though], a: [our, of], and: [in, end], wall: [war, while], corner: [coroner], side: [site],
  in: [and], its: ["it's"], seen: [scene], four: [for], whiteboard: [white board], nightstand: [night stand]}

phrases:
  anchor_adjective: [<generic_adjective>, <generic_adjective>, <generic_adjective>, large, small, long, tall, round, big, square, short, rectangular, "{smaller|larger|bigger|taller|biggest|smallest}", "{first|second|last|end|middle|center|corner|far|near}", "{left|right}{| hand| side|most}", "{upper|lower|top|bottom}", "{dark|light}"]
  anchor_location: ["in the corner", "on the wall", "against the wall", "in the middle of the room", "on the floor", "on the {left|right}", "with <parts>", "that has <parts>", "{that|which} is <appearance>", "at the {far|<compass>} {end|side} of the room"]
  compass: [north, south, east, west, northeast, northwest, southeast, southwest, northern, southern, eastern, western]
  viewpoint_clause: ["{when |as you are |}{walking|coming|looking} in {|from|through} {the door|the doorway|the entrance}", "{as|when|if} you {enter|walk into|come into} the room", "{standing|if you stand|from} in the {middle|center} of the room", "{from|standing in|standing at} the {door|doorway|entrance}", "with your back {to|against} the {door|wall|window}", "{in|looking around} {this|the whole|the entire} room"]
  fetch_verb: ["find", "find me", "bring me", "get me", "fetch", "grab", "I need", "go to", "look for"]
  anchor_remark: ["is <appearance>", "is <appearance>", "is <generic_adjective>", "has <parts>", "is in the corner", "is against the wall", "is on the left"]
  partitive_prefix: ["of the", "of the two", "of the three", "out of all the", "among the", "there are two", "there are several", "<facing> the", "<facing> the", "<facing> the", "<facing> the {two|three|row of|set of|pair of}", "look at the", "find the {two|three|row of|group of}"]
  partitive_suffix: ["of {the |}{two|three|four|3} {|similar|identical|matching} PLURAL", "{of|in} {a|the} {row|line|pair|group|set} of {|three|four} PLURAL", "of the {two|three|pair|row}"]
  selection: ["", "", "it is", "it's", "pick", "choose", "select", "I mean", "you want"]
  me: [me, me, me, you, you, you, us, the robot, the camera, the viewer]
  room: [kitchen, bedroom, office, bathroom, living room, classroom, lounge, hallway, space, area, conference room]
  wall: [wall, wall, wall, wall, back wall, far wall, side wall, "{north|south|east|west} wall", "{white|blue|beige|brick|long} wall"]
  facing: [facing, facing, when facing, if you face, looking at, when you look at, standing in front of, as you face, if you are facing, face, while facing, when looking at, stand facing, if you look at]
  grasp_verb: [pick up, grab, get, fetch, take, bring me, find, hand me, pick, lift]
  command: [<grasp_verb>, <grasp_verb>, find, find, go to, show me, look for, locate, select, choose, point at, walk to, navigate to, move to, drive over to, head for, approach, inspect, clean, wipe, open, move, push, look at, check, get me, stand by, take me to, where is, "where's", I need, I want, "I'm looking for", you are looking for, we want, give me, pass me, reach for, identify, put away]
  polite_prefix: ["", "", "", "", please, could you, can you, would you please, can you please, "{hey|ok|okay|hi} robot{,|}", "{um|uh|er|so|well|okay|alright|now|hmm}{,|}", "{um|uh|so}{,|} {could|can} you", I would like you to, go and, "let's", "I need you to"]
  polite_suffix: ["", "", "", "", "", please, for me, "{,|} thanks", ". thank you", now, for me please, if you can, right away]
  introduction: [this is, this is, there is, there is, it is, "it's", "that's", here is, the object is, the item is, we have, you will see, I see, what I mean is, "", "", ""]
  location_participle: ["", "", "", "", located, placed, sitting, positioned, situated, standing, set, found, kept, seen]
  relative_clause: ["", "", "", "", that is, which is, "that's", <location_participle>, "that is <location_participle>", "that {sits|sets|stands|lies}"]
  inverse_sentence: ["@ is RELATION", "@ {sits|stands|can be seen|is placed|is located|hangs} RELATION", "there {is|are} @ RELATION", "there is @ <location_participle> RELATION", "RELATION{,|} {is|there is|you can see|stands|sits} @", "IT has @ RELATION"]
  part: [seat, back, backrest, arms, armrests, legs, wheels, top, base, frame, handle, handles, drawers, doors, lid, cushions, cover, surface, sides, edges, screen, shade, headboard, sheet, sheets, vent, label, pattern, stripes, design, finish, trim, knob, front, center, bottom, border, corners, panels, buttons, lining, padding]
  appearance: [black, white, brown, grey, silver, blue, red, green, tan, dark, light, wooden, metal, cloth, leather, glass, curved, round, square, high, low, thin, flowery, colorful, soft, large, small, larger, smaller, long, "", "", "", ""]
  parts: ["{a|two|four|2|4|no|some|} <appearance> <part>", "{a|} <appearance> <part> and <appearance> <part>"]
  anything: [object, object, thing, thing, item]
  generic_adjective: [wooden, wood, metal, plastic, leather, fabric, glass, padded, cushioned, upholstered, soft, modern, old, new, nice, plain, simple, empty, shiny, sturdy, open, closed, comfortable, fancy, ordinary, standard, heavy, striped, patterned, flat, curved, thin, four legged, armless, l-shaped, decorative, single, dirty, clean, messy, regular, framed, portable, two door, correct, target, same, skinny, checkered, floral, multicolored, steel, ceramic, smooth, slim, bulky, cheap, main, full, unmade, folded]
  remark:
    - "IT has <parts>"
    - "IT has <parts>"
    - "{its|the} <part> {is|are} <appearance>"
    - "IT is in the {first|second|third|last|front|back} row"
    - "IT is {there|here|over there|visible|easy to see|hard to see|partly hidden|the only one|not in use|turned around|at an angle|pulled out|pushed in}"
    - "IT is made of {wood|metal|plastic|leather|fabric|glass|ceramic}"
    - "IT has {four|two|three|five|metal|wooden|thin|no|some} {legs|arms|armrests|drawers|doors|wheels|handles|shelves|cushions|knobs|sides}"
    - "IT has a {curved|high|flat|soft|smooth|shiny|metal|glass|padded} {back|top|seat|surface|frame|lid|handle|base|front}"
    - "IT is {used|meant|good} for {sitting|storage|work|sleeping|washing|holding things|cooking|decoration}"
    - "IT {is|looks|seems} <generic_adjective>"
    - "IT is {in|inside} the {room|classroom|hallway|space|conference room}"
    - "IT is on the {north|south|east|west|northern|southern|eastern|western|near|other} {side|end} of the {room|<room>}"
    - "IT is facing {north|south|east|west|the room|forward|outward|into the room}"
    - "{you can't miss it|that is the one|that one|you will see it when you come in|people use it every day|I left it there earlier}"
    - "IT has a <generic_adjective> {curve|look|shape|color|texture}"
    - "IT is one of {two|three|several|many|a pair|a set}"
    - "IT {is shaped like|looks like|has the shape of} a <appearance> {box|cube|cylinder|bowl|barrel|tube|bench|letter l}"
    - "IT is the <compass>{most| most} {one|one in the room}"
    - "{you|people|someone} {can|could|would} {sit on|sleep on|work at|put things in|look through|wash in|walk through|write on} it"
    - "there are {other|similar|a few|several} {ones|things} {around|nearby|in the room}"
  unknown: [giraffe, car, elephant, airplane, boat, horse, dog, cat, tractor, motorcycle, lawn mower, tent, umbrella, hammer, drill, screwdriver, pizza, sandwich, banana, skateboard, surfboard, violin, drum, trumpet, helmet, hat, wallet, keys, glasses, watch, scissors, toothbrush, broom, mop, vacuum cleaner, iron, treadmill, aquarium, globe, statue, candle, light switch, outlet, pipe, thermostat, railing, projector, stroller, wheelchair, forklift, pallet, traffic cone, truck, dinosaur, spaceship, unicorn, rocket, bridge, mountain, swimming pool, elevator, barbecue, snowman, camera, headphones, pen, spoon, fork, knife, scale, barrel, kayak, zebra, cow, bus, piano tuner, telescope, trampoline, crib, hammock, flag, robot arm]
  non_request:
    - "{thank you|thanks|thanks a lot|thank you very much|cheers|many thanks}{| robot| for your help| for watching| so much| everyone}"
    - "{hello|hi|hey|good morning|good evening|good night|goodbye|bye|bye bye|see you|take care}{| there| robot| everyone| for now| later| soon| next week}"
    - "{okay|ok|alright|yes|no|yeah|nope|sure|right|fine|great|cool|hmm|um|uh|oh|wow|huh|well|so|you|the|and}{|, <non_request>}"
    - "{[|(|*}{blank_audio|silence|music|noise|inaudible|applause|laughter|coughs|door closes|typing|no speech|wind blowing}{]|)|*}"
    - "{what|how} {is|was|about} {the weather|your name|the date|the news|your battery|the plan|your day|the score|the meaning of life}{| today| like| now}"
    - "{how are you|who are you|what can you do|are you there|can you hear me|how old are you|what day is it|is it raining|when is lunch|why not|do you know the time|how much is it|what did you say}{| today| now| again}"
    - "{stop|wait|cancel|never mind|hold on|be quiet|go away|start over|carry on|slow down|forget it|shut down|turn around|try again|come back}{| please| now| a second| that| for a moment}"
    - "{I|we|they|she|he} {think|guess|said|hope|know|feel} {so|not|it is fine|that's enough|it will rain|you are right|it is late|we are done|nothing}"
    - "{I am|I'm|we are|it is|it's|that is|that's|this is|that was} {tired|hungry|late|cold|fine|done|great|funny|sorry|leaving|all|a test|enough|a good idea|wrong}{| now| today| again}"
    - "{tell me|sing|play|read me} {a joke|a story|a song|some music|the news|something}"
    - "{let's|we can|I will|we should} {talk|meet|leave|continue|call|eat|finish} {later|tomorrow|on monday|at noon|tonight|soon}"
    - "{good job|well done|nice work|no problem|excuse me|my mistake|one two three|testing|please subscribe|have a nice day|just kidding}"
