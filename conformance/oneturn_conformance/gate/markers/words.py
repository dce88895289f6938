"""What counts as a word of a fixture, and which words are too common to tell one text from another."""

import re

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # each sign counts as a word
_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}+@[\w.-]{1,99}\w"  # one word, or the user's own would be a run
WORD = rf"{_ADDRESS}|[{UNSPACED}]|[^\W_{UNSPACED}]+"  # slow to compile, so not before it is needed
COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be because been before but by can could d dear
        did do does for from had has have he hello her here hi him his how i if in into is it its
        just know let like ll m may me more my no not now of on one only or other our out please
        re regards s she should so some t than thank thanks that the their them then there these
        they this to up us ve was we were what when which who will with would you your""",
    )
)


def fold_words(text: str) -> str:
    """Its words, in lower case, with one space between them. `Markers` asks `is_own` in this form."""
    return " ".join(re.findall(WORD, text.casefold()))
