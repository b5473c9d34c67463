//! The layers' arithmetic on vectors. All of it is inlined into the caller, which is compiled once
//! for each set of vector instructions.

use std::ops::Range;

use pulp::Simd;

use super::weights::{Dense, Lstm, PANEL};

#[inline(always)]
pub fn add<S: Simd>(simd: S, values: &[f32], sums: &mut [f32]) {
    for (sum, value) in S::as_mut_simd_f32s(sums).0.iter_mut().zip(S::as_simd_f32s(values).0) {
        *sum = simd.add_f32s(*sum, *value);
    }
}

/// Applies `layer` to each row of `inputs`.
#[inline(always)]
pub fn project<S: Simd>(simd: S, layer: &Dense, inputs: &[f32]) -> Vec<f32> {
    let (from, to) = (layer.input_width(), layer.bias.len());
    let mut outputs = layer.bias.repeat(inputs.len() / from);
    let (mut inputs, mut sums) = (inputs, &mut outputs[..]);
    while !inputs.is_empty() {
        let rows = [4, 2].into_iter().find(|rows| rows * from <= inputs.len()).unwrap_or(1);
        let block = inputs.split_off(..rows * from).expect("so many rows are left");
        let sums = sums.split_off_mut(..rows * to).expect("there are sums for each row");
        // Each shape keeps its sums and weights in the registers.
        match (rows, S::REGISTER_COUNT >= 32) {
            (4, true) => add_products::<S, 4, 4>(simd, &layer.weights, block, sums),
            (4, false) => add_products::<S, 4, 2>(simd, &layer.weights, block, sums),
            (2, _) => add_products::<S, 2, 4>(simd, &layer.weights, block, sums),
            _ => add_products_of_row(simd, &layer.weights, block, sums),
        }
    }
    outputs
}

/// The more sums are under way at once, the less each waits for its last addition.
#[inline(always)]
fn add_products_of_row<S: Simd>(simd: S, weights: &[f32], row: &[f32], sums: &mut [f32]) {
    match PANEL / S::F32_LANES {
        8.. => add_products::<S, 1, 8>(simd, weights, row, sums),
        _ => add_products::<S, 1, 4>(simd, weights, row, sums),
    }
}

/// `sums += inputs × weights` for `ROWS` rows, `COLUMNS` vectors at a time. The weights are in panels.
#[inline(always)]
fn add_products<S: Simd, const ROWS: usize, const COLUMNS: usize>(
    simd: S,
    weights: &[f32],
    inputs: &[f32],
    sums: &mut [f32],
) {
    let (weights, sums) = (S::as_simd_f32s(weights).0, S::as_mut_simd_f32s(sums).0);
    let (depth, width, panel_width) =
        (inputs.len() / ROWS, sums.len() / ROWS, PANEL / S::F32_LANES);
    let inputs: [&[f32]; ROWS] = std::array::from_fn(|row| &inputs[row * depth..][..depth]);
    for column in (0..width).step_by(COLUMNS) {
        let panel = &weights[column / panel_width * panel_width * depth..];
        let mut block = [[simd.splat_f32s(0.0); COLUMNS]; ROWS];
        for (row, block) in block.iter_mut().enumerate() {
            block.copy_from_slice(&sums[row * width + column..][..COLUMNS]);
        }
        for (at, weights) in (0..depth).zip(panel.chunks_exact(panel_width)) {
            let weights = &weights[column % panel_width..][..COLUMNS];
            for row in 0..ROWS {
                let input = simd.splat_f32s(inputs[row][at]);
                for (sum, weight) in block[row].iter_mut().zip(weights) {
                    *sum = simd.mul_add_f32s(input, *weight, *sum);
                }
            }
        }
        for (row, block) in block.iter().enumerate() {
            sums[row * width + column..][..COLUMNS].copy_from_slice(block);
        }
    }
}

/// Each step's forward state and then its backward one. Only the steps in `needed` get both.
#[inline(always)]
pub fn both_ways<S: Simd>(
    simd: S,
    layer: &[Lstm; 2],
    inputs: &[f32],
    needed: Range<usize>,
) -> Vec<f32> {
    let (from, width) = (layer[0].input.input_width(), layer[0].width());
    let steps = inputs.len() / from;
    let mut states = vec![0.0; steps * 2 * width];
    for (direction, read) in [0..needed.end, needed.start..steps].into_iter().enumerate() {
        let lstm = &layer[direction];
        let mut gates = project(simd, &lstm.input, &inputs[read.start * from..read.end * from]);
        let (mut state, mut memory) = (vec![0.0; width], vec![0.0; width]);
        for count in 0..read.len() {
            let at = if direction == 0 { count } else { read.len() - 1 - count };
            let gates = &mut gates[at * 4 * width..][..4 * width];
            add_products_of_row(simd, &lstm.recurrent, &state, gates);
            advance(simd, gates, &mut memory, &mut state);
            states[(2 * (read.start + at) + direction) * width..][..width].copy_from_slice(&state);
        }
    }
    states
}

/// One step of an LSTM, whose gates come in PyTorch's order.
#[inline(always)]
fn advance<S: Simd>(simd: S, gates: &[f32], memory: &mut [f32], state: &mut [f32]) {
    let gates = S::as_simd_f32s(gates).0;
    let (memory, state) = (S::as_mut_simd_f32s(memory).0, S::as_mut_simd_f32s(state).0);
    let width = memory.len();
    for at in 0..width {
        let (admit, keep) = (sigmoid(simd, gates[at]), sigmoid(simd, gates[width + at]));
        let news = simd.mul_f32s(admit, tanh(simd, gates[2 * width + at]));
        memory[at] = simd.mul_add_f32s(keep, memory[at], news);
        state[at] = simd.mul_f32s(sigmoid(simd, gates[3 * width + at]), tanh(simd, memory[at]));
    }
}

#[inline(always)]
fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let half = simd.splat_f32s(0.5);
    simd.mul_add_f32s(half, tanh(simd, simd.mul_f32s(half, x)), half)
}

/// Lambert's continued fraction to seven terms, which is within 0.0001 and reaches 1 at the limit.
#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const LIMIT: f32 = 4.97;
    let x = simd.min_f32s(simd.max_f32s(x, simd.splat_f32s(-LIMIT)), simd.splat_f32s(LIMIT));
    let square = simd.mul_f32s(x, x);
    let (mut above, mut below) = (simd.splat_f32s(1.0), simd.splat_f32s(28.0));
    for (upper, lower) in [(378.0, 3150.0), (17325.0, 62370.0), (135_135.0, 135_135.0)] {
        above = simd.mul_add_f32s(above, square, simd.splat_f32s(upper));
        below = simd.mul_add_f32s(below, square, simd.splat_f32s(lower));
    }
    simd.div_f32s(simd.mul_f32s(x, above), below)
}
