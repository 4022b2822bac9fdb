//! Each name in `surface/` that is served can be found by searching the docs.

use std::fs;

/// The names in a list whose rows pass `wanted`.
fn names(list: &str, wanted: impl Fn(&[&str]) -> bool) -> Vec<String> {
    let text = fs::read_to_string(format!("surface/{list}.tsv")).unwrap();
    let rows = text.lines().skip(1).map(|row| Vec::from_iter(row.split('\t')));
    rows.filter(|row| wanted(row)).map(|row| row[0].to_owned()).collect()
}

/// Each `doc(alias)` in a folder, with the function that it is on.
fn aliases(folder: &str) -> Vec<(String, String)> {
    let (mut found, mut pending) = (Vec::new(), Vec::new());
    for file in
        fs::read_dir(folder).unwrap().flat_map(|entry| fs::read_to_string(entry.unwrap().path()))
    {
        // An attribute may span lines. The item's name is the last word before its parameters.
        for rest in file.split("#[doc(alias").skip(1) {
            let (names, after) = rest.split_once(")]").unwrap();
            pending.extend(names.split('"').skip(1).step_by(2).map(String::from));
            let mut lines = after
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
            if let Some(item) = lines.next() {
                let function =
                    item.split(['(', '<']).next().and_then(|head| head.rsplit(' ').next()).unwrap();
                found.extend(pending.drain(..).map(|alias| (alias, function.to_owned())));
            }
        }
    }
    found
}

#[test]
fn every_atomic_name_leads_to_its_method() {
    let all = [
        names("nvvm-builtins", |row| ["atomic", "membar"].contains(&row[1])),
        names("nvvm-intrinsics", |row| row[1] == "scoped-atomic"),
        names("hc-atomic", |_| true),
    ];
    assert_eq!(all.each_ref().map(Vec::len), [111, 22, 99]);

    let aliases = aliases("src/atomic");
    for name in all.concat() {
        let is = |word: &str| name.contains(&format!("_{word}_"));
        let method = match () {
            () if is("membar") => "fence".into(),
            () if is("cas") || is("compare") => "compare_exchange".into(),
            () if is("xchg") || is("exch") || is("exchange") => "swap".into(),
            // HCC's count by one, with no bound.
            () if name.starts_with("atomic_inc") => "fetch_add".into(),
            () if name.starts_with("atomic_dec") => "fetch_sub".into(),
            () => format!(
                "fetch_{}",
                ["add", "sub", "min", "max", "and", "or", "xor", "inc", "dec"]
                    .into_iter()
                    .find(|op| is(op))
                    .unwrap()
            ),
        };
        assert!(
            aliases.contains(&(name.clone(), method.clone())),
            "`{name}` is no alias of `{method}`"
        );
    }
}

#[test]
fn every_shuffle_ldmatrix_and_barrier_name_leads_to_its_function() {
    let lanes = names("nvvm-intrinsics", |row| ["shuffle", "ldmatrix"].contains(&row[1]));
    let barriers = names("nvvm-builtins", |row| row[1] == "sync");
    assert_eq!((lanes.len(), barriers.len()), (22, 5));

    let aliases = [aliases("src/nvptx"), aliases("src/block")].concat();
    for name in lanes.iter().chain(&barriers) {
        let function = match name.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>()[..]
        {
            [_, "shfl", _, mode, _] => format!("shfl_{mode}"),
            [_, "ldmatrix", .., "trans", _] => "ldmatrix_trans".into(),
            [_, "ldmatrix", ..] => "ldmatrix".into(),
            [.., "popc"] => "sync_count".into(),
            [.., "and"] => "sync_all".into(),
            [.., "or"] => "sync_any".into(),
            _ => "sync".into(),
        };
        assert!(
            aliases.contains(&(name.clone(), function.clone())),
            "`{name}` is no alias of `{function}`"
        );
    }
}
