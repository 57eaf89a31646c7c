def run_fetch(box_weights: str | None = None, mask_weights: str | None = None, camera: bool = False) -> int:
    """Download the models and compile the kernels, so that the node can start offline.

    Run it on the robot, as the user and with the Python that will run the node.

    Example: vg3d fetch

    Args:
        box_weights: The node's box_weights parameter; the bundled weights by default.
        mask_weights: The node's mask_weights parameter; the bundled weights by default.
        camera: Also download the 1.5 GB image model, which only camera frames need.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    from vg3d_ros.grounder import Grounder

    Grounder(box_weights=box_weights, mask_weights=mask_weights).warm_up()
    if camera:
        from vg3d_ros.camera.encoder import download_image_model

        download_image_model()
    print(f"Ready to run without a network. The downloads are in {HF_HUB_CACHE}.")
    return 0
