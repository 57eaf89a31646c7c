"""Renders a query spec as text, using grammar.yaml, and records the offsets of its nouns.

During rendering, a marker follows each annotated noun: §0§ for the target, and §n§ for the nth anchor.
"""

import re
from dataclasses import replace

from vg3d_ros.simulation.language.grammar import (
    ATTRIBUTE_TEMPLATES,
    COLOUR_WORDS,
    RELATION_TEMPLATES,
    ROOM_NAMES,
    ROOM_RELATION_TEMPLATES,
    Templates,
    expand_template,
)
from vg3d_ros.simulation.language.query import Anchor, AnnotatedText, Clause, QuerySpec
from vg3d_ros.simulation.language.text_noise import add_text_noise
from vg3d_ros.simulation.random_generator import RandomGenerator
from vg3d_ros.vocabulary.categories import CATEGORIES, FOREGROUND_CLASSES

_MARKER_PATTERN = re.compile(r"§(\d+)§")
_TARGET_MARKER = "§0§"
_ARTICLES = ("the", "the", "the", "a", "a")
_SAME_CLASS_DETERMINERS = ("another", "another", "the other", "a similar", "an identical", "the same")
_PLURAL_DETERMINERS = ("the", "two", "two", "the two", "some", "the row of", "several", "4", "")


def sample_non_request(rng: RandomGenerator) -> AnnotatedText:
    """Returns text that requests no object, such as a greeting."""
    template = "<non_request>{.|.|?|!|}" + rng.choice(["", "", " <non_request>."])
    return AnnotatedText(expand_template(rng, template), target_offsets=[], anchor_offsets=[])


def render_query_text(rng: RandomGenerator, spec: QuerySpec, is_descriptive: bool) -> AnnotatedText:
    """Renders a description of several sentences if `is_descriptive`, and otherwise a command or a noun phrase."""
    generator = _TextGenerator(rng, spec, is_descriptive)
    marked_text = generator.render_indefinite_query() if spec.accepts_any else generator.render_definite_query()
    text, *pieces = _MARKER_PATTERN.split(add_text_noise(rng, marked_text))
    target_offsets = []
    anchor_offsets = []
    for marker_index, following_text in zip(map(int, pieces[::2]), pieces[1::2], strict=True):
        if marker_index == 0:
            target_offsets.append(len(text) - 1)
        else:
            anchor_offsets.append((len(text) - 1, generator.anchors[marker_index - 1]))
        text += following_text
    return AnnotatedText(text, target_offsets, anchor_offsets)


class _TextGenerator:
    def __init__(self, rng: RandomGenerator, spec: QuerySpec, is_descriptive: bool) -> None:
        self.anchors: list[Anchor] = []  # in marker order
        self._rng = rng
        self._spec = spec
        self._is_descriptive = is_descriptive
        noun = self._sample_noun(spec.target_name)
        self._target = noun + _TARGET_MARKER
        self._plural_target = _pluralize_noun(noun) + _TARGET_MARKER
        self._last_anchor_noun = ""

    def render_indefinite_query(self) -> str:
        """Returns marked text that asks for any matching object. The only attribute may be a colour."""
        colour = "".join(self._rng.choice(COLOUR_WORDS[name]) for name in self._spec.attributes)
        noun_phrase = f"{{any|any|some|whichever|any old}} {colour} {self._target}"
        templates = [
            f"<polite_prefix> <command> {noun_phrase} <polite_suffix>",
            f"{noun_phrase} {{|will do|is fine|you like|at all}}",
            f"<polite_prefix> <fetch_verb> a {colour} {self._target} <polite_suffix>",
            f"<polite_prefix> <grasp_verb> one of the {colour} {self._plural_target} <polite_suffix>",
        ]
        return self._resolve_placeholders(self._rng.choice(templates))

    def render_definite_query(self) -> str:
        """Returns marked text: an opening sentence that names the target, and optional follow-up sentences."""
        rng = self._rng
        phrases = self._render_constraints()
        adjectives = phrases["prenominal"]
        modifiers = phrases["postnominal"]
        if rng.bernoulli(0.3):
            modifiers = rng.sample(modifiers, len(modifiers))
        if self._is_descriptive or rng.bernoulli(0.15):
            max_inline_count = 2 if rng.bernoulli(0.3) else 1
            inline_count = rng.randint(0, min(len(modifiers), max_inline_count))
        else:
            inline_count = 2
        follow_ups = self._render_follow_ups(adjectives, modifiers[inline_count:], phrases["standalone"])
        adjective_text = rng.choice([" ", " ", " , "]).join(adjectives)
        prefix = "<viewpoint_clause> {,|} " if rng.bernoulli(0.04) else ""
        opening = self._render_opening(adjective_text, modifiers[:inline_count], "".join(phrases["fronted"]))
        return self._resolve_placeholders(" {.|.|.|.|.|,|and} ".join([prefix + opening, *follow_ups]) + " {.|.|}")

    def _sample_by_style(self, descriptive_probability: float, concise_probability: float) -> bool:
        return self._rng.bernoulli(descriptive_probability if self._is_descriptive else concise_probability)

    def _sample_noun(self, name: str) -> str:
        if name not in CATEGORIES:
            return expand_template(self._rng, f"<{name}>")
        synonyms = CATEGORIES[name].synonyms
        return self._rng.choice(synonyms) if synonyms and self._rng.bernoulli(0.45) else name

    def _render_constraints(self) -> dict[str, list[str]]:
        """Returns a phrase for each attribute and clause, grouped by syntactic form."""
        rng = self._rng
        phrases: dict[str, list[str]] = {"prenominal": [], "postnominal": [], "standalone": [], "fronted": []}
        for attribute in self._spec.attributes:
            templates = ATTRIBUTE_TEMPLATES[attribute]
            is_colour = attribute in COLOUR_WORDS
            if "prenominal" in templates and rng.bernoulli(0.85 if is_colour else 0.55):
                phrases["prenominal"].append(rng.choice(templates["prenominal"]))
            elif is_colour:
                phrases["standalone"].append("IT is " + rng.choice(templates["postnominal"]))
            else:
                phrases["postnominal"].append(rng.choice(templates["postnominal"]))
        extra_adjective = rng.choice([*self._spec.adjectives, "<generic_adjective>", "<generic_adjective>"])
        if self._sample_by_style(0.35, 0.1):
            phrases["prenominal"].append(extra_adjective)
        for clause in self._spec.clauses:
            anchor = clause[0]
            templates = ROOM_RELATION_TEMPLATES if anchor.is_room_name else RELATION_TEMPLATES[anchor.relation]
            if len(clause) == 2 and anchor.name == clause[1].name and rng.bernoulli(0.8):
                templates = {"postnominal": templates["paired"]}
                clause = [replace(anchor, is_plural=True)]
            form, template = self._sample_relation_template(templates, may_be_fronted=not phrases["fronted"])
            phrases[form].append(self._insert_anchors(template, clause))
        return phrases

    def _sample_relation_template(self, templates: Templates, may_be_fronted: bool) -> tuple[str, str]:
        """Returns a syntactic form and an expanded template of that form."""
        rng = self._rng
        sentence_weight = 1.5 if self._is_descriptive else 0.5
        is_view_dependent = templates.get("fronted", [""])[0].startswith("<facing>")
        fronted_weight = 4 if is_view_dependent else 0.9
        weights = {
            "postnominal": 6,
            "standalone": sentence_weight,
            "inverse": sentence_weight,
            "fronted": fronted_weight if may_be_fronted else 0,
        }
        form = rng.weighted_choice({form: weight for form, weight in weights.items() if form in templates})
        if form == "inverse":
            inverse_templates = RELATION_TEMPLATES[rng.choice(templates[form])]
            inverse_phrase = expand_template(rng, inverse_templates["postnominal"][0]).replace("@", "IT")
            return "standalone", expand_template(rng, "<inverse_sentence>").replace("RELATION", inverse_phrase)
        has_adverb = form == "postnominal" and rng.bernoulli(0.06)
        adverb = "{right|directly|just|immediately|slightly|almost} " if has_adverb else ""
        return form, expand_template(rng, adverb + rng.choice(templates[form]))

    def _insert_anchors(self, template: str, clause: Clause) -> str:
        for anchor in clause:
            template = template.replace("@", self._render_anchor(anchor), 1)
        return template.replace("LAST_ANCHOR", f"the {self._last_anchor_noun}")

    def _render_anchor(self, anchor: Anchor) -> str:
        """Records the anchor, and returns its marked noun phrase."""
        rng = self._rng
        self.anchors.append(anchor)
        marker = f"§{len(self.anchors)}§"
        if anchor.is_room_name:
            return f"the {rng.choice(ROOM_NAMES[anchor.name])}{marker} {{|||area}}"
        noun = self._sample_noun(anchor.name)
        self._last_anchor_noun = noun
        has_target_class = anchor.name == self._spec.target_name
        determiner = rng.choice(_SAME_CLASS_DETERMINERS if has_target_class else _ARTICLES)
        if anchor.is_plural:
            determiner = rng.choice(_PLURAL_DETERMINERS) + (" other" if has_target_class else "")
            noun = _pluralize_noun(noun)
        if has_target_class and rng.bernoulli(0.15):
            noun = "ones" if anchor.is_plural else "one"
        colour = rng.choice(COLOUR_WORDS[anchor.colour]) if anchor.colour else ""
        adjective = "<anchor_adjective>" if rng.bernoulli(0.22) else ""
        modifier = "<anchor_location>" if rng.bernoulli(0.08) else ""
        if anchor.nested_anchor:
            modifier = self._render_nested_anchor(anchor.nested_anchor)
        return f"{determiner} {adjective} {colour} {noun}{marker} {modifier}"

    def _render_nested_anchor(self, anchor: Anchor) -> str:
        template = expand_template(self._rng, self._rng.choice(RELATION_TEMPLATES[anchor.relation]["postnominal"]))
        prefix = "" if anchor.relation == "carrying" else "{|that is} "
        return prefix + self._insert_anchors(template, [replace(anchor, relation="near")])

    def _render_follow_ups(
        self, adjectives: list[str], modifiers: list[str], standalone_sentences: list[str]
    ) -> list[str]:
        """Returns the sentences after the opening. Removes the adjectives that they use from `adjectives`."""
        rng = self._rng
        sentences = [self._render_modifier_sentence(modifier, adjectives) for modifier in modifiers]
        sentences += standalone_sentences
        if adjectives and self._sample_by_style(0.25, 0.05):
            sentences.append(self._render_adjective_sentence(adjectives))
        if self._sample_by_style(0.3, 0.04):
            sentences.append("<remark>")
        if rng.bernoulli(0.4):
            rng.shuffle(sentences)
        if self._last_anchor_noun and self._sample_by_style(0.15, 0.04):
            sentences.append(f"the {self._last_anchor_noun} <anchor_remark>")
        if rng.bernoulli(0.03):
            excluded_noun = self._sample_noun(rng.choice(FOREGROUND_CLASSES))
            sentences.append(f"{{not|it is not|I don't mean|never mind}} the <appearance> {excluded_noun}")
        return sentences

    def _render_modifier_sentence(self, modifier: str, adjectives: list[str]) -> str:
        """May pop one of `adjectives`."""
        rng = self._rng
        if rng.bernoulli(0.25):
            adjective = adjectives.pop() if adjectives and rng.bernoulli(0.4) else ""
            return f"{{it is|it's|it will be|choose}} the {adjective} {{one|one|{self._target}}} {modifier}"
        verb = rng.choice(["is <location_participle>", "is", "{sits|sets|stands|is seen|will be}"])
        return f"IT {verb} {modifier}"

    def _render_adjective_sentence(self, adjectives: list[str]) -> str:
        """Pops at least one of `adjectives`."""
        used_adjectives = [adjectives.pop() for _ in range(self._rng.randint(1, len(adjectives)))]
        adjective_text = " ".join(used_adjectives)
        templates = [
            "IT is " + " and ".join(used_adjectives),
            f"IT is {{the|a}} {adjective_text} {{one|{self._target}}}",
            f"IT is {adjective_text} {{and has|with}} <parts>",
        ]
        return self._rng.choice(templates)

    def _render_opening(self, adjective_text: str, modifiers: list[str], fronted_phrase: str) -> str:
        rng = self._rng
        modifier_text = _join_modifiers(modifiers)
        predicate = modifier_text.removeprefix("<relative_clause>")
        noun_phrase = f"{adjective_text} {self._target}"
        if self._sample_by_style(0.12, 0.03):
            noun_phrase += " {,|} with <parts>"
        if "TARGET" in fronted_phrase or "THIS" in fronted_phrase:
            sentence = fronted_phrase.replace("TARGET", f"the {noun_phrase}").replace("THIS", f"this {noun_phrase}")
            return f"{sentence} {modifier_text}"
        if fronted_phrase:
            return f"{fronted_phrase} {{a|the}} {noun_phrase} {modifier_text}"
        if self._spec.has_distractors and (adjective_text or modifiers) and self._sample_by_style(0.1, 0.25):
            return self._render_partitive_opening(adjective_text, modifiers)
        if modifiers and self._sample_by_style(0.4, 0.2):
            return f"{{the|the|this|this|a|}} {noun_phrase} is {predicate}"
        if not self._is_descriptive:
            templates = [
                f"{{the|the|the|that|}} {noun_phrase} {modifier_text}",
                f"<polite_prefix> <command> {{the|the|the|that|my}} {noun_phrase} {modifier_text} <polite_suffix>",
            ]
            return rng.choice(templates)
        if adjective_text and rng.bernoulli(0.2):
            conjunction = "and" if modifiers else ""
            return f"{{the|this}} {self._target} is {adjective_text} {conjunction} {predicate}"
        return f"<introduction> {{a|a|a|the}} {noun_phrase} {modifier_text}"

    def _render_partitive_opening(self, adjective_text: str, modifiers: list[str]) -> str:
        """Renders "of the chairs by the window, the left one"."""
        # The group may take the first modifier only if another constraint remains to select the target.
        constraint_count = len(modifiers) + bool(adjective_text)
        group_modifier_count = 1 if constraint_count > 1 and self._rng.bernoulli(0.6) else 0
        group = f"<partitive_prefix> {{||<appearance>}} PLURAL {_join_modifiers(modifiers[:group_modifier_count])}"
        member = f"{adjective_text} {{one|one|{self._target}}} {_join_modifiers(modifiers[group_modifier_count:])}"
        return f"{group} {{,|.|}} <selection> the {member}"

    def _resolve_placeholders(self, template: str) -> str:
        head_noun = self._sample_noun(self._spec.target_name).split()[-1]
        references = ["it", "it", "it", "it", f"the {self._target}", f"this {self._target}"]
        references.append(f"the {head_noun}{_TARGET_MARKER}")
        text = re.sub("IT", lambda _: self._rng.choice(references), expand_template(self._rng, template))
        return text.replace("PLURAL", self._plural_target)


def _join_modifiers(modifiers: list[str]) -> str:
    return " {and|,|} ".join(f"<relative_clause> {modifier}" for modifier in modifiers)


def _pluralize_noun(noun: str) -> str:
    if noun.endswith("s"):
        return noun
    return re.sub("lf$", "lve", noun) + ("es" if noun.endswith(("x", "ch", "sh")) else "s")
