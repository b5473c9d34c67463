//! The network's weights, from the safetensors file that `scripts/network/train.py` writes.

use half::{f16, slice::HalfFloatSliceExt};
use rustc_hash::FxHashMap;
use safetensors::{Dtype, SafeTensors};

use super::recall::Recall;

/// Weights lie in panels of so many columns, so that the arithmetic reads them in order.
pub(super) const PANEL: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("the network's file has no usable {0}; run scripts/train-models")]
pub struct DamagedNetwork(String);

pub struct Network {
    features: FxHashMap<&'static str, u32>,
    embeddings: Vec<f32>,
    pub(super) embedding_width: usize,
    /// Each forward and then backward.
    pub(super) layers: [[Lstm; 2]; 2],
    pub(super) hidden: Dense,
    pub(super) output: Dense,
    pub(super) recall: Recall,
}

pub(super) struct Dense {
    /// A row for each input; in panels for all but the last layer.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

pub(super) struct Lstm {
    pub input: Dense,
    pub recurrent: Vec<f32>,
}

impl Dense {
    pub fn input_width(&self) -> usize {
        self.weights.len() / self.bias.len()
    }
}

impl Lstm {
    pub fn width(&self) -> usize {
        self.input.bias.len() / 4
    }
}

impl Network {
    pub fn from_bytes(bytes: &'static [u8]) -> Result<Self, DamagedNetwork> {
        let damaged = |name: &str| DamagedNetwork(name.to_owned());
        let file = SafeTensors::deserialize(bytes).map_err(|_| damaged("header"))?;
        let numbers = |name: &str| {
            let tensor = file.tensor(name).ok().filter(|tensor| tensor.dtype() == Dtype::F16);
            let halves = tensor.ok_or_else(|| damaged(name))?.data().as_chunks().0.iter();
            Ok(Vec::from_iter(halves.map(|half| f16::from_le_bytes(*half))).to_f32_vec())
        };
        let dense = |name: &str| {
            let weights = numbers(&format!("{name}.weights"))?;
            Ok(Dense { weights, bias: numbers(&format!("{name}.bias"))? })
        };
        let wide = |name: &str| {
            let Dense { weights, bias } = dense(name)?;
            let weights = in_panels(&weights, bias.len()).ok_or_else(|| damaged(name))?;
            Ok(Dense { weights, bias })
        };
        let lstm = |name: &str| {
            let input = wide(name)?;
            let recurrent = in_panels(&numbers(&format!("{name}.recurrent"))?, input.bias.len());
            Ok(Lstm { input, recurrent: recurrent.ok_or_else(|| damaged(name))? })
        };
        let names = file.tensor("features").ok().and_then(|it| str::from_utf8(it.data()).ok());
        let names = names.ok_or_else(|| damaged("features"))?.lines();
        let layers = [
            [lstm("lower.forward")?, lstm("lower.backward")?],
            [lstm("upper.forward")?, lstm("upper.backward")?],
        ];
        Ok(Self {
            features: names.zip(0..).collect(),
            embeddings: numbers("embeddings")?,
            embedding_width: layers[0][0].input.input_width(),
            layers,
            hidden: wide("hidden")?,
            output: dense("output")?,
            recall: Recall::default(),
        })
    }

    /// The number of an input feature, if training met it.
    pub fn feature(&self, name: &str) -> Option<u32> {
        self.features.get(name).copied()
    }

    pub(super) fn embedding(&self, feature: u32) -> &[f32] {
        &self.embeddings[feature as usize * self.embedding_width..][..self.embedding_width]
    }
}

/// None unless the rows of `width` weights divide into whole panels.
fn in_panels(weights: &[f32], width: usize) -> Option<Vec<f32>> {
    let panel = |first| weights.chunks_exact(width).flat_map(move |row| &row[first..first + PANEL]);
    width
        .is_multiple_of(PANEL)
        .then(|| (0..width).step_by(PANEL).flat_map(panel).copied().collect())
}
