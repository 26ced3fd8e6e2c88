"""The keys of `images/deduped`."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from techpulse_curation.core import NO_EFFECT, Location, Section


class PictureCopySettings(Section):
    near: bool = True
    """Drop resized, recompressed, mirrored and rotated copies as well as exact ones."""
    across_crawls: bool = True
    """Also compare with the survivors of every crawl whose key sorts before this one's."""
    embedding_model: Location | None = None
    """The hub id or folder of a model such as `facebook/dinov2-small`, with which cropped copies and those with a
    banner or a watermark are found too. It needs the `models` extra."""
    embedding_side: Annotated[int, Field(ge=28, le=1024)] | None = None
    """The size in pixels at which that model sees a picture, in place of its own. For DINOv2, 112 is enough."""
    embedding_batch_size: Annotated[PositiveInt, NO_EFFECT] = 64
    """Pictures in one pass through it. Lower it if the GPU runs out of memory."""
    semantic: bool = False
    """Also drop photos that show nearly the same as one that stays, such as the shots of a burst. It needs an
    `embedding_model`, and never drops a graphic."""
    semantic_threshold: Annotated[float, Field(gt=0, le=1)] = 0.92
    """A semantic duplicate goes when the cosine of its embedding with that of a photo that stays reaches this."""

    @model_validator(mode="after")
    def _each_key_has_a_use(self) -> Self:
        if (self.semantic or self.embedding_side) and not self.embedding_model:
            raise ValueError(f"{'semantic' if self.semantic else 'embedding_side'} needs an embedding_model")
        if self.embedding_model and not (self.near or self.semantic):
            raise ValueError("embedding_model needs near or semantic, since nothing else here uses embeddings")
        if not self.semantic and self.semantic_threshold != type(self).model_fields["semantic_threshold"].default:
            raise ValueError("semantic_threshold needs semantic: true")
        return self
