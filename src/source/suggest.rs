//! "Did you mean": finds the known word that a misspelt one most likely stands for.
//!
//! Words are compared by edit distance, ignoring case, and a swap of two neighbours counts as one
//! edit. A tie goes to the candidate that sorts first, so the order of the candidates never shows.

/// The candidate nearest to `wrong`, if one is near enough to be a slip of the hand.
pub fn closest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_ascii_lowercase();
    let edits_max = (wrong.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(wrong.len()) <= edits_max)
        .map(|candidate| (strsim::osa_distance(&wrong, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= edits_max && edits < wrong.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// The help line for [`closest`].
pub fn did_you_mean<'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    closest(wrong, candidates).map(|word| format!("Did you mean `{word}`?"))
}
