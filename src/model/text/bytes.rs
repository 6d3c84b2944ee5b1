//! Tests all bytes of a text at once. Most texts of a document are a few bytes long, and a loop over them would end at a
//! place that the processor cannot predict.

/// Whether each byte is less than `limit`, which is at most 0x80.
#[inline(always)]
pub(crate) fn all_below(bytes: &[u8], limit: u8) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let fits = |word: u64| (word.wrapping_add(ONES * u64::from(0x80 - limit)) | word) & (ONES << 7) == 0;
    if let Some(&last) = bytes.last_chunk() {
        return fits(u64::from_ne_bytes(last))
            && bytes.as_chunks().0.iter().all(|&word| fits(u64::from_ne_bytes(word)));
    }
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&first), Some(&last)) => {
            fits(u64::from(u32::from_ne_bytes(first)) << 32 | u64::from(u32::from_ne_bytes(last)))
        }
        _ => bytes.iter().all(|&byte| byte < limit),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_high_byte_is_found_at_any_place() {
        for (length, limit) in (1..40).flat_map(|length| [(length, 0x21), (length, 0x80)]) {
            let low = vec![limit - 1; length];
            assert!(super::all_below(&low, limit));
            for (place, byte) in (0..length).flat_map(|place| [(place, limit), (place, 0xFF)]) {
                let mut bytes = low.clone();
                bytes[place] = byte;
                assert!(!super::all_below(&bytes, limit), "{bytes:?}");
            }
        }
    }
}
