"""Helpers for the parsers' tests: a toy treebank, and readable views of a parse."""

from random import Random

NOUNS = "dog cat bird farmer teacher child doctor horse".split()  # noqa: SIM905
VERBS = "chased helped followed watched pushed called".split()  # noqa: SIM905


def conllu(sentence):
    """From "form/UPOS/head/relation[/misc]" for each word."""
    lines = []
    for number, word in enumerate(sentence.split(), 1):
        form, upos, head, relation, *misc = word.split("/")
        cells = [str(number), form, "_", upos, "_", "_", head, relation, "_", *(misc or "_")]
        lines.append("\t".join(cells))
    return "\n".join(lines) + "\n\n"


def toy_treebank(path, count=150):
    rng, shapes = (
        Random(0),
        [
            "The/DET/2/det {}/NOUN/3/nsubj {v}/VERB/0/root a/DET/5/det {}/NOUN/3/obj",
            "A/DET/2/det {}/NOUN/4/nsubj:pass was/AUX/4/aux:pass {v}/VERB/0/root by/ADP/7/case "
            "the/DET/7/det {}/NOUN/4/obl:agent",
            "The/DET/2/det {}/NOUN/7/nsubj who/PRON/4/nsubj {v}/VERB/2/acl:relcl a/DET/6/det "
            "{}/NOUN/4/obj left/VERB/0/root",
        ],
    )
    texts = (
        rng.choice(shapes).format(*rng.sample(NOUNS, 2), v=rng.choice(VERBS)) for _ in range(count)
    )
    path.write_text("".join(map(conllu, texts)), encoding="utf-8")
    return path


def as_dict(parse):
    return parse if isinstance(parse, dict) else parse.to_dict()


def texts(parse):
    parse = as_dict(parse)
    return [" ".join(parse["words"][p["start"] : p["end"]]) for p in parse["phrases"]]


def heads(parse):
    parse = as_dict(parse)
    return [parse["words"][phrase["head"]] for phrase in parse["phrases"]]


def roles(parse):
    """For each action's head word, its roles' head words."""
    head_words = heads(parse)
    return {
        head_words[clause["action"]]: {
            role["role"]: head_words[role["phrase"]] for role in clause["roles"]
        }
        for clause in as_dict(parse)["clauses"]
        if clause["action"] is not None
    }


def attachments(parse):
    head_words, phrases = heads(parse), as_dict(parse)["phrases"]
    return {
        head_words[n]: head_words[p["modifies"]]
        for n, p in enumerate(phrases)
        if p["modifies"] is not None
    }


def assert_well_formed(parse):
    words, phrases, clauses = map(as_dict(parse).get, ("words", "phrases", "clauses"))
    done = 0
    for phrase in phrases:
        assert done <= phrase["start"] <= phrase["head"] < phrase["end"] <= len(words)
        done = phrase["end"]
    assert list(dict.fromkeys(phrase["clause"] for phrase in phrases)) == list(range(len(clauses)))
    for number, clause in enumerate(clauses):
        assert clause["action"] is None or phrases[clause["action"]]["clause"] == number
        assert (clause["parent"] is None) == (clause["relation"] == "MAIN")
        assert (clause["antecedent"] is not None) == (clause["relation"] == "RELATIVE")
        if clause["antecedent"] is not None:
            assert phrases[clause["antecedent"]]["clause"] == clause["parent"]
        fillers = [role["phrase"] for role in clause["roles"]]
        assert len(set(fillers)) == len(fillers) and clause["action"] not in fillers
        assert all(0 <= filler < len(phrases) for filler in fillers)
    for items, link in (phrases, "modifies"), (clauses, "parent"):
        for start in range(len(items)):
            seen, node = set(), start
            while node is not None:
                assert 0 <= node < len(items) and node not in seen
                seen.add(node)
                node = items[node][link]
