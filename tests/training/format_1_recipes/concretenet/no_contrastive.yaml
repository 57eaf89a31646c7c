# Bottom-up attention alone: no contrastive loss and no camera token
extends: no_camera.yaml
grounding: {contrastive: false}
