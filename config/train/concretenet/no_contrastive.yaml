# Bottom-up attention alone: no contrastive loss and no camera token
format_version: 2
extends: no_camera.yaml
grounding: {use_contrastive_loss: false}
