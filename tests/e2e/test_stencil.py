"""The tutorial's stencil: one answer on any ranks, budget and device."""

from pathlib import Path

import pytest
from harness import weir
from projects import BUILD, ROOT, assert_smoothed, save_field

EXAMPLE = ROOT / "docs" / "examples" / "stencil"
PLUGIN = BUILD / "examples" / "stencil" / "stencil.so"


def smooth(output: str, *options: object, ranks: int = 1) -> dict:
    words = ["run", EXAMPLE / "stencil.yaml", "input=field.npy", f"output={output}"]
    return weir(*words, "--plugin", PLUGIN, *options, ranks=ranks)["stats"]


def test_sources_are_under_fifty_lines() -> None:
    sources = [path for path in EXAMPLE.iterdir() if path.suffix in (".c", ".h", ".cu")]
    assert len(sources) == 3
    assert sum(len(path.read_text().splitlines()) for path in sources) < 50


def test_same_bytes_on_one_and_three_ranks_in_an_eighth_of_the_input() -> None:
    field = save_field(4099, 2047)
    budget = field.nbytes // 8
    smooth("roomy.npy", "--device", "cpu")
    assert_smoothed("roomy.npy", field)
    for ranks in (1, 3):
        stats = smooth("tight.npy", "--memory", budget, "--device", "cpu", ranks=ranks)
        assert 0 < stats["peak_budget_bytes"] <= budget
        assert Path("tight.npy").read_bytes() == Path("roomy.npy").read_bytes()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 3), (50, 1)])
@pytest.mark.parametrize("ranks", [1, 3])
def test_borders_with_a_row_in_each_block(shape: tuple[int, int], ranks: int) -> None:
    field = save_field(*shape)
    smooth("out.npy", "--block", 4 * shape[1], ranks=ranks)
    assert_smoothed("out.npy", field)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("shape", "options", "ranks"),
    [
        ((4099, 2047), "", 1),
        ((4099, 2047), "--memory 4M --gpu-memory 4M", 1),
        ((4099, 2047), "--memory 4M --gpu-memory 4M", 3),
        ((2, 3), "--block 12", 3),
    ],
)
def test_gpu_agrees_bit_for_bit(shape: tuple[int, int], options: str, ranks: int) -> None:
    field = save_field(*shape)
    smooth("cpu.npy", "--device", "cpu")
    assert smooth("gpu.npy", "--device", "gpu", *options.split(), ranks=ranks)["gpu_tasks"] > 0
    assert Path("gpu.npy").read_bytes() == Path("cpu.npy").read_bytes()
    assert_smoothed("gpu.npy", field)
