"""The CPU backend's microkernel: a small matrix product whose accumulators stay in vector registers.

Numba has no control over register blocking, so this emits LLVM IR with portable vector types.
Operands are float32 or, if `HAS_BFLOAT16`, int32 values that each pack two bfloat16 values along the reduction axis.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

_CPU_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
_HAS_AVX512 = "+avx512f" in _CPU_FEATURES
HAS_BFLOAT16 = "+avx512bf16" in _CPU_FEATURES

# The accumulators, one row of the right operand and one broadcast value must fit in the register file.
_LANE_COUNT = 16 if _HAS_AVX512 else 8
BLOCK_ROWS = 8 if _HAS_AVX512 else 6
BLOCK_COLUMNS = 2 * _LANE_COUNT

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), _LANE_COUNT)


def _emit_multiply_add(builder: Any, left: Any, right: Any, accumulator: Any) -> Any:
    if left.type == _FLOAT_VECTOR:
        name = f"llvm.fmuladd.v{_LANE_COUNT}f32"
        operands = [left, right, accumulator]
    else:
        name = "llvm.x86.avx512bf16.dpbf16ps.512"
        operands = [accumulator, left, right]
    function_type = ir.FunctionType(_FLOAT_VECTOR, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), operands)


def _emit_vector_pointers(builder: Any, row_pointer: Any) -> list[Any]:
    """Returns pointers to the vectors that make up BLOCK_COLUMNS values from `row_pointer`."""
    pointer_type = ir.VectorType(row_pointer.type.pointee, _LANE_COUNT).as_pointer()
    columns = range(0, BLOCK_COLUMNS, _LANE_COUNT)
    return [builder.bitcast(builder.gep(row_pointer, [_INT64(column)]), pointer_type) for column in columns]


def _emit_broadcast(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(scalar.type, _LANE_COUNT)(ir.Undefined), scalar, _INT32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, _LANE_COUNT)(None))


def _emit_block_product(
    builder: Any,
    depth: Any,
    get_left_pointers: Callable[[Any], list[Any]],
    get_right_pointer: Callable[[Any], Any],
    output_pointers: list[Any],
) -> None:
    """For each row and each step < `depth`: output[row][:BLOCK_COLUMNS] += left(step)[row] * right(step)[:].

    Output rows may alias, since all are loaded before any is stored. A partial block repeats its last row.
    """
    output_vectors = [_emit_vector_pointers(builder, pointer) for pointer in output_pointers]
    accumulators = [
        [cgutils.alloca_once_value(builder, builder.load(pointer, align=4)) for pointer in row]
        for row in output_vectors
    ]
    with cgutils.for_range(builder, depth) as loop:
        right_pointers = _emit_vector_pointers(builder, get_right_pointer(loop.index))
        right_vectors = [builder.load(pointer, align=4) for pointer in right_pointers]
        for left_pointer, row_accumulators in zip(get_left_pointers(loop.index), accumulators, strict=True):
            left_vector = _emit_broadcast(builder, builder.load(left_pointer))
            for right_vector, accumulator in zip(right_vectors, row_accumulators, strict=True):
                total = _emit_multiply_add(builder, left_vector, right_vector, builder.load(accumulator))
                builder.store(total, accumulator)
    for row_accumulators, row in zip(accumulators, output_vectors, strict=True):
        for accumulator, pointer in zip(row_accumulators, row, strict=True):
            builder.store(builder.load(accumulator), pointer, align=4)


class _ArrayAccessor:
    """Emits the address arithmetic for a C-contiguous array."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        array = context.make_array(array_type)(context, builder, value)
        self._builder = builder
        self._data = array.data
        self.column_count = cgutils.unpack_tuple(builder, array.shape)[-1]

    def get_pointer(self, row: Any, column: Any) -> Any:
        return self._builder.gep(self._data, [self._builder.add(self._builder.mul(row, self.column_count), column)])

    def load_index(self, position: Any) -> Any:
        return self._builder.sext(self._builder.load(self._builder.gep(self._data, [position])), _INT64)


def _emit_clamped_range(builder: Any, start: Any, end: Any) -> list[Any]:
    """Returns min(start + row, end - 1) for each row of the block."""
    indices = [builder.add(start, _INT64(row)) for row in range(BLOCK_ROWS)]
    last_index = builder.sub(end, _INT64(1))
    return [builder.select(builder.icmp_signed("<", index, end), index, last_index) for index in indices]


def _create_accessors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[_ArrayAccessor]:
    return [
        _ArrayAccessor(context, builder, argument_type, value)
        for argument_type, value in zip(signature.args, arguments, strict=True)
        if isinstance(argument_type, types.Array)
    ]


@intrinsic
def add_products(
    _: Any, output: Any, features: Any, weight: Any, sources: Any, targets: Any, start: Any, end: Any, column: Any
) -> Any:
    """output[targets] += features[sources] @ weight, for the block at the pair `start` and at `column`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        output, features, weight, sources, targets = _create_accessors(context, builder, signature, arguments)
        start, end, column = arguments[-3:]
        pairs = _emit_clamped_range(builder, start, end)
        feature_rows = [features.get_pointer(sources.load_index(pair), _INT64(0)) for pair in pairs]
        _emit_block_product(
            builder,
            features.column_count,
            lambda channel: [builder.gep(row, [channel]) for row in feature_rows],
            lambda channel: weight.get_pointer(channel, column),
            [output.get_pointer(targets.load_index(pair), column) for pair in pairs],
        )

    return types.void(output, features, weight, sources, targets, *[types.int64] * 3), generate_code


@intrinsic
def add_outer_products(
    _: Any, output: Any, features: Any, gradient: Any, sources: Any, targets: Any, count: Any, channel: Any, column: Any
) -> Any:
    """output += features[sources[:count]].T @ gradient[targets[:count]], for the block at `channel` and `column`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        output, features, gradient, sources, targets = _create_accessors(context, builder, signature, arguments)
        count, channel, column = arguments[-3:]

        def get_feature_pointers(pair: Any) -> list[Any]:
            first_pointer = features.get_pointer(sources.load_index(pair), channel)
            return [builder.gep(first_pointer, [_INT64(row)]) for row in range(BLOCK_ROWS)]

        _emit_block_product(
            builder,
            count,
            get_feature_pointers,
            lambda pair: gradient.get_pointer(targets.load_index(pair), column),
            [output.get_pointer(builder.add(channel, _INT64(row)), column) for row in range(BLOCK_ROWS)],
        )

    return types.void(output, features, gradient, sources, targets, *[types.int64] * 3), generate_code
