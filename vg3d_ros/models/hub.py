"""Files from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache


def download_hub_file(repository: str, name: str, revision: str) -> Path:
    """Never touches the network for a file that is already here, which `hf_hub_download` alone would."""
    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except ImportError:
        raise
    except Exception as error:  # The type for a dropped connection depends on the hub's version and transfer backend.
        raise OSError(
            f"{name} of {repository} is not on this machine and could not be downloaded; "
            f"run `vg3d fetch` where there is a network ({type(error).__name__}: {error})"
        ) from error
