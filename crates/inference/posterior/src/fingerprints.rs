//! Fingerprints of data, which tell whether two runs are about the same values.

use std::collections::BTreeMap;
use std::fmt;

/// For each variable, under its name and sizes such as `y[10,3]`, a hash of its values.
/// Empty where the values are not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprints(BTreeMap<String, u64>);

/// FNV-1a. Saved files hold these hashes, so the way that they are computed must not change.
pub(crate) fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

impl Fingerprints {
    pub fn add(&mut self, name: &str, sizes: &[usize], values: impl IntoIterator<Item = f64>) {
        // Single precision, since programs that write the same data differ in the last digits.
        let bits = |x: f64| if x.is_nan() { u32::MAX } else { (x as f32 + 0.0).to_bits() };
        let bytes = values.into_iter().flat_map(|value| bits(value).to_le_bytes());
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        self.0.insert(format!("{name}[{}]", sizes.join(",")), hash(bytes));
    }

    /// Reads what `Display` writes.
    pub(crate) fn parse(text: &str) -> Fingerprints {
        let entry = |entry: &str| {
            let (variable, hash) = entry.split_once(':')?;
            Some((variable.to_owned(), u64::from_str_radix(hash, 16).ok()?))
        };
        Fingerprints(text.split(';').filter_map(entry).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|variable| crate::variable_of(variable))
    }

    /// A variable that both have with the same sizes, and with other values.
    pub fn conflict(&self, other: &Fingerprints) -> Option<&str> {
        let differs = |(variable, hash): &(&String, &u64)| {
            other.0.get(*variable).is_some_and(|others| others != *hash)
        };
        self.0.iter().find(differs).map(|(variable, _)| crate::variable_of(variable))
    }

    /// Whether both are known, and no variable of one has the values of a variable of the other.
    pub fn is_disjoint(&self, other: &Fingerprints) -> bool {
        let is_shared = |hash| other.0.values().any(|others| others == hash);
        !self.is_empty() && !other.is_empty() && !self.0.values().any(is_shared)
    }
}

impl fmt::Display for Fingerprints {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.0.iter().map(|(variable, hash)| format!("{variable}:{hash:016x}"));
        formatter.write_str(&entries.collect::<Vec<_>>().join(";"))
    }
}
