"""Packs what training needs besides the checkout, for a machine that has no network. docs/training.md has the steps.

python -m tools.offline_kit pack KIT ASSET_DIRECTORY [WHEEL...] [--quantise]    where there is a network
python -m tools.offline_kit unpack KIT    on that machine; then set HF_HUB_CACHE=KIT/hub

The wheels arrive as KIT/packages.tar.xz. Extract that first, as this script may need them.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import load_file, save_file

from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.models.text import download_text_encoder
from vg3d_ros.simulation.mesh_assets import load_mesh_assets, save_decimated_assets

TEXT_CONFIG = read_model_config(BUNDLED_WEIGHTS).text
QUANTISED_REVISION = f"{TEXT_CONFIG.revision}-quantised"
METADATA_NAMES = ("config.json", "tokenizer.json")
WEIGHTS_NAME = "model.safetensors"
QUANTISED_WEIGHTS_NAME = "text.npz"


def pack_kit(kit_directory: Path, asset_directory: Path, wheels: list[Path], quantise: bool) -> None:
    kit_directory.mkdir(parents=True, exist_ok=True)
    save_decimated_assets(load_mesh_assets(asset_directory), kit_directory)
    pack_text_encoder(kit_directory, quantise)
    with TemporaryDirectory() as packages:  # xz packs compiled code much more tightly than a wheel's zip
        for wheel in wheels:
            shutil.unpack_archive(wheel, packages, "zip")
        shutil.make_archive(str(kit_directory / "packages"), "xztar", packages)


def pack_text_encoder(kit_directory: Path, quantise: bool) -> None:
    source_directory = download_text_encoder(TEXT_CONFIG)
    for name in METADATA_NAMES:
        shutil.copyfile(source_directory / name, kit_directory / name)
    (kit_directory / (WEIGHTS_NAME if quantise else QUANTISED_WEIGHTS_NAME)).unlink(missing_ok=True)
    if quantise:
        np.savez_compressed(
            kit_directory / QUANTISED_WEIGHTS_NAME, **quantise_state(load_file(source_directory / WEIGHTS_NAME))
        )
    else:
        shutil.copyfile(source_directory / WEIGHTS_NAME, kit_directory / WEIGHTS_NAME)


def quantise_state(state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Stores each matrix as 6-bit or 7-bit integers, with a scale for each row."""
    arrays = dict(state)
    for name, values in state.items():
        if values.ndim == 2 and len(values) > 2:
            max_level = 31 if "word_embeddings" in name else 63
            arrays[f"scale {name}"] = np.abs(values).max(1, keepdims=True).clip(1e-9) / max_level
            arrays[name] = (values / arrays[f"scale {name}"]).round().astype(np.int8)
    return arrays


def unpack_kit(kit_directory: Path) -> None:
    """Builds the hub cache KIT/hub, in which only an exact copy has the text encoder's own revision."""
    is_quantised = (kit_directory / QUANTISED_WEIGHTS_NAME).exists()
    snapshots = kit_directory / f"hub/models--{TEXT_CONFIG.name.replace('/', '--')}/snapshots"
    shutil.rmtree(snapshots, ignore_errors=True)
    output_directory = snapshots / (QUANTISED_REVISION if is_quantised else TEXT_CONFIG.revision)
    output_directory.mkdir(parents=True)
    for name in METADATA_NAMES:
        shutil.copyfile(kit_directory / name, output_directory / name)
    if not is_quantised:
        shutil.copyfile(kit_directory / WEIGHTS_NAME, output_directory / WEIGHTS_NAME)
        return
    arrays = np.load(kit_directory / QUANTISED_WEIGHTS_NAME)
    state = {name: arrays[name] * arrays.get(f"scale {name}", 1) for name in arrays if not name.startswith("scale ")}
    save_file(state, output_directory / WEIGHTS_NAME, {"format": "pt"})
    print(f"The text encoder is quantised. Add to the recipe: model: {{text: {{revision: {QUANTISED_REVISION}}}}}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    pack_parser = commands.add_parser("pack")
    pack_parser.add_argument("kit", type=Path)
    pack_parser.add_argument("asset_directory", type=Path)
    pack_parser.add_argument("wheels", type=Path, nargs="*")
    pack_parser.add_argument("--quantise", action="store_true", help="pack a smaller, approximate text encoder")
    commands.add_parser("unpack").add_argument("kit", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "pack":
        pack_kit(arguments.kit, arguments.asset_directory, arguments.wheels, arguments.quantise)
    else:
        unpack_kit(arguments.kit)


if __name__ == "__main__":
    main()
