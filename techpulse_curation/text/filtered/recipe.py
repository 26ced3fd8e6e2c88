"""The `filtered` section of the recipe. A key named `min_x` or `max_x` bounds the signal `x`; null turns it off."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from techpulse_curation.core.section import Location, Section, Share
from techpulse_curation.models import toxicity
from techpulse_curation.store.rules import Rule
from techpulse_curation.text.filtered.curator_steps import StepCall, parse_steps
from techpulse_curation.text.redaction_kinds import Kind


class FilteredRecipe(Section):
    """Judges each text by its form, replaces personal data, and drops toxic text and benchmark items."""

    judge_code: bool = False
    """Measures code blocks, tables and Markdown syntax like prose, as stock recipes do."""

    min_words: NonNegativeInt | None = 50
    """The fewest words, code included. Any `min_` or `max_` key of this section can be turned off with null."""
    max_words: NonNegativeInt | None = 100_000
    """The most words, code included."""
    min_sentence_share: Share | None = 0.25
    """The lowest share of words that stand in sentences. Link lists, menus and tag clouds have few."""
    min_function_words: Share | None = 0.12
    """The lowest share of words such as "the", "is" and "with". English only."""
    min_common_words: NonNegativeInt | None = None
    """The fewest uses of Gopher's eight common words. English only."""
    max_keyword_repeats: Share | None = 0.3
    """The highest share of words that repeat one of the text's five most frequent content words."""
    max_error_messages: NonNegativeFloat | None = 1.5
    """The most kinds of message, such as "page not found" or "try again later", per 100 words of sentences."""
    max_boilerplate_paragraphs: Share | None = None
    """The highest share of paragraphs that mention cookies, a privacy policy or terms of use."""

    min_mean_word_length: NonNegativeFloat | None = 3
    """The lowest mean number of characters in a word. English only."""
    max_mean_word_length: NonNegativeFloat | None = 10
    """The highest mean number of characters in a word. English only."""
    max_longest_word: NonNegativeInt | None = 1000
    """The most characters in one word. Minified scripts and encoded files have more."""
    min_letter_words: Share | None = 0.7
    """The lowest share of words that hold a letter."""
    max_symbols_per_word: Share | None = 0.1
    """The highest share of words that are a lone hash sign or an ellipsis."""
    max_non_alphanumeric: Share | None = 0.35
    """The highest share of characters other than letters, digits, newlines and `.,?!`. Spaces count."""
    max_digits: Share | None = 0.2
    """The highest share of characters that are digits."""
    max_urls: Share | None = 0.3
    """The highest share of characters that stand in URLs."""
    max_whitespace: Share | None = 0.35
    """The highest share of characters that are white space."""
    max_brackets: Share | None = 0.1
    """The highest share of characters that are brackets."""

    max_bullet_lines: Share | None = 0.9
    """The highest share of lines that start with a bullet."""
    max_ellipsis_lines: Share | None = 0.3
    """The highest share of lines that end in an ellipsis or "read more"."""
    max_unpunctuated_lines: Share | None = None
    """The highest share of lines without an end mark. Off by default, as wrapped text has many."""
    max_short_lines: Share | None = None
    """The highest share of lines with 30 characters or fewer."""
    max_newlines_per_word: NonNegativeFloat | None = None
    """The most newlines per word."""

    max_duplicate_lines: Share | None = 0.4
    """The highest share of lines that repeat an earlier one."""
    max_duplicate_line_characters: Share | None = 0.2
    """The highest share of characters in such lines."""
    max_duplicate_paragraphs: Share | None = 0.4
    """The highest share of paragraphs that repeat an earlier one."""
    max_duplicate_paragraph_characters: Share | None = 0.2
    """The highest share of characters in such paragraphs."""
    max_top_2gram: Share | None = 0.2
    """The highest share of characters that the most frequent pair of words may take."""
    max_top_3gram: Share | None = 0.18
    """The same for three words."""
    max_top_4gram: Share | None = 0.16
    """The same for four words."""
    max_duplicate_5grams: Share | None = 0.3
    """The highest share of characters in runs of five words that repeat an earlier run."""
    max_duplicate_6grams: Share | None = 0.29
    """The same for six words."""
    max_duplicate_7grams: Share | None = 0.28
    """The same for seven words."""
    max_duplicate_8grams: Share | None = 0.27
    """The same for eight words."""
    max_duplicate_9grams: Share | None = 0.26
    """The same for nine words."""
    max_duplicate_10grams: Share | None = 0.25
    """The same for ten words."""

    max_toxicity: Share | None = toxicity.THRESHOLD
    """The highest score for abuse, from 0 to 1. English only."""
    redact: bool = True
    """Replaces personal data and secrets in the text, the title and carried columns with placeholders."""
    redact_except: tuple[Kind, ...] = ()
    """The kinds to leave as they are."""

    benchmarks: tuple[Location, ...] = ()
    """Files of test items: JSON Lines, JSON, Parquet, CSV, TSV or text. A document that quotes an item is dropped."""
    benchmark_ngram: Annotated[int, Field(ge=3, le=100)] = 13
    """How many words in a row count as a quotation. A shorter field of eight words or more must appear whole."""
    max_benchmark_matches: NonNegativeInt | None = 0
    """The most such runs that a document may share with the benchmarks."""

    fasttext_model: Location | None = None
    """A fastText quality model, as a file or a hub id. Its probability for `fasttext_label` is one more signal."""
    fasttext_label: str = "hq"
    """The model's label for good text."""
    min_fasttext_score: Share | None = 0.5
    """The lowest probability of that label. It applies only with a model."""

    curator_modifiers: tuple[StepCall, ...] = ()
    """NeMo Curator modifiers to apply first, each as an import path with any arguments: `package.Class(key=1)`."""
    curator_filters: tuple[StepCall, ...] = ()
    """NeMo Curator filters, written in the same way. Each adds its score and its verdict to the ledger."""
    curator_gpu: bool = False
    """Says that one of those needs a GPU, so that the stage runs on one worker for each GPU."""

    @model_validator(mode="after")
    def _bounds_leave_room(self) -> Self:
        for signal in ("words", "mean_word_length"):
            lowest, highest = getattr(self, f"min_{signal}"), getattr(self, f"max_{signal}")
            if lowest is not None and highest is not None and lowest > highest:
                raise ValueError(f"min_{signal} ({lowest}) is above max_{signal} ({highest})")
        return self

    def threshold_keys(self) -> set[str]:
        bounds = {key for key in type(self).model_fields if key.startswith(("min_", "max_"))}
        return bounds | {key for key in ("benchmarks", "fasttext_model") if not getattr(self, key)}

    def rules(self) -> tuple[Rule, ...]:
        rules = [*self._content_rules(), *self._form_rules(), *self._repetition_rules()]
        if self.benchmarks:
            rules.append(Rule("contaminated", "benchmark_matches", at_most=self.max_benchmark_matches))
        if self.fasttext_model:
            rules.append(Rule("low_fasttext_score", "fasttext_score", at_least=self.min_fasttext_score))
        rules += [Rule(step.name, step.verdict_signal, at_least=1) for step in parse_steps(self.curator_filters)]
        return tuple(rule for rule in rules if rule.requirement)

    def _content_rules(self) -> list[Rule]:
        return [
            Rule("too_short", "words", at_least=self.min_words),
            Rule("too_long", "words", at_most=self.max_words),
            Rule("few_sentences", "sentence_share", at_least=self.min_sentence_share),
            Rule("few_function_words", "function_words", at_least=self.min_function_words),
            Rule("few_function_words", "common_words", at_least=self.min_common_words),
            Rule("keyword_stuffing", "keyword_repeats", at_most=self.max_keyword_repeats),
            Rule("error_page", "error_messages", at_most=self.max_error_messages),
            Rule("toxic", "toxicity", at_most=self.max_toxicity),
            Rule("boilerplate", "boilerplate_paragraphs", at_most=self.max_boilerplate_paragraphs),
        ]

    def _form_rules(self) -> list[Rule]:
        return [
            Rule("short_words", "mean_word_length", at_least=self.min_mean_word_length),
            Rule("long_words", "mean_word_length", at_most=self.max_mean_word_length),
            Rule("long_words", "longest_word", at_most=self.max_longest_word),
            Rule("few_letters", "letter_words", at_least=self.min_letter_words),
            Rule("symbol_heavy", "symbols_per_word", at_most=self.max_symbols_per_word),
            Rule("symbol_heavy", "non_alphanumeric", at_most=self.max_non_alphanumeric),
            Rule("symbol_heavy", "brackets", at_most=self.max_brackets),
            Rule("digit_heavy", "digits", at_most=self.max_digits),
            Rule("url_heavy", "urls", at_most=self.max_urls),
            Rule("whitespace_heavy", "whitespace", at_most=self.max_whitespace),
            Rule("bullet_list", "bullet_lines", at_most=self.max_bullet_lines),
            Rule("teaser_list", "ellipsis_lines", at_most=self.max_ellipsis_lines),
            Rule("unpunctuated_lines", "unpunctuated_lines", at_most=self.max_unpunctuated_lines),
            Rule("short_lines", "short_lines", at_most=self.max_short_lines),
            Rule("short_lines", "newlines_per_word", at_most=self.max_newlines_per_word),
        ]

    def _repetition_rules(self) -> list[Rule]:
        signals = {
            "repeated_lines": ["duplicate_lines", "duplicate_line_characters"],
            "repeated_paragraphs": ["duplicate_paragraphs", "duplicate_paragraph_characters"],
            "repeated_phrase": [f"top_{n}gram" for n in range(2, 5)],
            "repeated_passages": [f"duplicate_{n}grams" for n in range(5, 11)],
        }
        return [
            Rule(reason, signal, at_most=getattr(self, f"max_{signal}"))
            for reason, family in signals.items()
            for signal in family
        ]
