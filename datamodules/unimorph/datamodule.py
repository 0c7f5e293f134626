"""The DataModule for a language's inflection table."""

from datasets import Dataset, DatasetDict, Features, List, Value

from datamodules.base import SPLITS, CorpusDataModule, check_shares
from datamodules.unimorph.reader import read_unimorph
from datamodules.unimorph.splitting import split_rows
from zoo.tasks import select_rows

FEATURES = Features(lemma=Value("string"), form=Value("string"), features=List(Value("string")))


class UniMorphDataModule(CorpusDataModule):
    """Rows of lemma, form and features, split so that no form is in two splits.

    Args:
        path: One or more UniMorph files, CoNLL-U files, or wide tables with a paradigm cell in
            each column. Or a corpus's name, a dataset folder or a hub id.
        validation: The share of the lemmas, and of the other forms, held out for validation.
        test: The same for testing.
        batch_size: Forms in a batch. By default from 16 to 256, by the size of the data.
        seed: Seeds the split and the order of the batches.
        encoding: The files' text encoding, such as cp1252. By default UTF-8, or UTF-16 with a BOM.
        skip_bad_rows: Whether to leave out what cannot be read, instead of stopping.
    """

    features = FEATURES

    def __init__(
        self,
        path: str | list[str],
        validation: float = 0.05,
        test: float = 0.05,
        batch_size: int | None = None,
        seed: int = 0,
        encoding: str | None = None,
        skip_bad_rows: bool = False,
    ) -> None:
        super().__init__(batch_size, seed, path)
        self.encoding, self.skip_bad_rows = encoding, skip_bad_rows
        check_shares(validation, test, most=0.45)
        self.settings = self.shares = {"test": test, "validation": validation}

    def build(self) -> DatasetDict:
        files = self.origin.files
        rows = self.origin.rows() or read_unimorph(files, self.encoding, self.skip_bad_rows)
        splits = split_rows(rows["lemma"], rows["form"], self.shares, self.seed)
        corpus = DatasetDict()
        for name in SPLITS:
            kept = [index for index, split in enumerate(splits) if split == name]
            corpus[name] = Dataset.from_dict(select_rows(rows, kept), FEATURES)
        return corpus

    def describe_built(self) -> str:
        return f"{self.origin.name}, {self.size(*SPLITS):,} rows"
