"""ConcreteNet's head: the instance segmenter and the fusion module."""

from torch import Tensor, nn

from vg3d_ros.models.concretenet.config import ConcreteNetConfig
from vg3d_ros.models.concretenet.fusion import AttentiveFusion, FusionOutput, build_pose_embedding
from vg3d_ros.models.concretenet.segmenter import Segmenter
from vg3d_ros.models.text import TokenFeatures


class MaskHead(nn.Module):
    def __init__(self, config: ConcreteNetConfig, text_dim: int) -> None:
        super().__init__()
        fusion_config = config.mask.fusion
        self.segmenter = Segmenter(config, config.mask.segmenter)
        self.fusion = AttentiveFusion(fusion_config, config.mask.segmenter.embedding_dim, text_dim)
        self.embed_camera = (
            build_pose_embedding(2, fusion_config.hidden_dim) if fusion_config.camera == "input" else None
        )

    def forward(
        self, embeddings: Tensor, centers: Tensor, tokens: TokenFeatures, camera_xy: Tensor | None
    ) -> FusionOutput:
        """Scores (I, E) instances for each sentence. `camera_xy` is (B, 2), if it is known."""
        pose_embedding = None if camera_xy is None or self.embed_camera is None else self.embed_camera(camera_xy)
        return self.fusion(embeddings.expand(len(tokens.features), -1, -1), centers, tokens, pose_embedding)
