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
        for line in file.lines().map(str::trim) {
            if line.starts_with("#[doc(alias") {
                pending.extend(line.split('"').skip(1).step_by(2).map(String::from));
            } else if line.starts_with("pub ") {
                let function =
                    line.split(['(', '<']).next().and_then(|head| head.rsplit(' ').next()).unwrap();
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
