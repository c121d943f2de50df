"""The baseline of reviewer_speed.py: transformers and torch in 32 bits, every 300-word chunk, best wins.

    python usual_recipe.py REPOSITORY REVISION PAIRS.jsonl

It prints a line as each claim is done, as `citewell check` does.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

CHUNK_WORDS = 300


def main(repository, revision, path):
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    model = AutoModelForSequenceClassification.from_pretrained(
        repository, revision=revision, dtype=torch.float32
    ).eval()

    def support(chunk, claim):
        pair = tokenizer(chunk, claim, truncation="only_first", max_length=512, return_tensors="pt")
        return model(**pair).logits[0].softmax(0)[model.config.label2id["entailment"]].item()

    for pair in map(json.loads, Path(path).read_bytes().splitlines()):
        words = pair["document"].split()
        chunks = [" ".join(words[start : start + CHUNK_WORDS]) for start in range(0, len(words), CHUNK_WORDS)]
        score = max((support(chunk, pair["claim"]) for chunk in chunks), default=0)
        print(json.dumps({"id": pair["id"], "score": score}), flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        main(*sys.argv[1:])
