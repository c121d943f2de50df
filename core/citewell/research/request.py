"""What the analyst asked for."""

from dataclasses import dataclass
from pathlib import Path

from citewell.errors import CitewellError

LONGEST_QUESTION = 4000


@dataclass(frozen=True)
class Depth:
    sub_questions: int
    hits_a_query: int
    pages: int  # from the web, and as many again from the analyst's files
    passages_a_question: int
    quotes_a_question: int
    words: int  # the length that a chat writer aims for


DEPTHS = {
    "brief": Depth(
        sub_questions=2, hits_a_query=5, pages=6, passages_a_question=6, quotes_a_question=3, words=200
    ),
    "standard": Depth(
        sub_questions=4, hits_a_query=8, pages=16, passages_a_question=10, quotes_a_question=6, words=600
    ),
    "deep": Depth(
        sub_questions=7, hits_a_query=10, pages=32, passages_a_question=16, quotes_a_question=10, words=1400
    ),
}


@dataclass(frozen=True)
class Request:
    question: str
    docs: tuple[Path, ...] = ()
    web: bool = True
    depth_name: str = "standard"

    def __post_init__(self) -> None:
        if not any(character.isalnum() for character in self.question):
            raise CitewellError("The question is empty. Type what you want to find out.")
        if any("\ud800" <= character <= "\udfff" for character in self.question):
            raise CitewellError(
                "The question is not valid text. Set the terminal to UTF-8, and type it again."
            )
        if len(self.question) > LONGEST_QUESTION:
            raise CitewellError(
                f"The question has {len(self.question):,} characters; the limit is {LONGEST_QUESTION:,}. "
                "Shorten it, and add any background as a file."
            )
        if self.depth_name not in DEPTHS:
            raise CitewellError(f"There is no depth “{self.depth_name}”. Choose {', '.join(DEPTHS)}.")
        if not self.web and not self.docs:
            raise CitewellError("There is nothing to search. Turn web search on, or add files or a folder.")

    @property
    def depth(self) -> Depth:
        return DEPTHS[self.depth_name]
