"""A multilingual sentence-transformers model as a name embedder."""

from collections.abc import Sequence

from torch import Tensor

from geea_pyg.errors import InputError

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class SentenceEmbedder:
    """Embeds names with a model from the Hugging Face hub or a folder. It needs the ``text`` extra.

    Only safetensors weights are loaded, and no code that comes with the model is run.

    Args:
        model: A hub name or a folder; by default a small multilingual model.
        device: The torch device to embed on.

    Example::

        pair = load_pair("left.tsv", "right.tsv", links="seeds.tsv", embedder=SentenceEmbedder())
    """

    def __init__(self, model: str | None = None, device: str = "cpu") -> None:
        model = model or MULTILINGUAL
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise InputError("embedding names needs the text extra; run pip install '.[text]' in a clone") from error
        try:
            self.model = SentenceTransformer(model, device=device, model_kwargs={"use_safetensors": True})
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"cannot load the text model {model!r} ({cause}); give its hub name or folder") from error

    def __call__(self, texts: Sequence[str]) -> Tensor:
        return self.model.encode(list(texts), batch_size=256, convert_to_tensor=True)
