//! Names the columns of an output that needs a distinct name for each.

use hashbrown::HashSet;

/// The column names for `headers` followed by `added`. Blank and repeated headers get a number, whatever their case.
pub(super) fn column_names<'a>(headers: impl IntoIterator<Item = &'a str>, added: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = added.iter().map(|name| name.to_lowercase()).collect();
    let name = |(position, header): (usize, &str)| {
        let mut name = if header.trim().is_empty() { format!("column_{position}") } else { header.trim().to_owned() };
        while !taken.insert(name.to_lowercase()) {
            name = format!("{name}_{position}");
        }
        name
    };
    (1..).zip(headers).map(name).chain(added.iter().map(|&name| name.to_owned())).collect()
}
