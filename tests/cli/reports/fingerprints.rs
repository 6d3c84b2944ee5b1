//! CI systems store fingerprints, so they must stay as they were released.

use serde_json::Value;

use super::json;
use crate::gate::with_files;

const XML: &str = r#"<r>
<o id="1"><unit>kg</unit><n>x</n><s>B</s></o>
<o id="1"><unit>KG </unit><n>1200</n><s>a"b</s></o>
<o id="2"><unit>KG</unit><n>1</n><s>A</s></o>
<o id="2"><unit>KG</unit><n>1</n><s>A</s></o>
</r>
"#;

const RULES: &str = r#"record: /r/o
rules:
  - {id: near, field: unit, one-of: [KG, BOX]}
  - {id: range, field: n, range: {max: 999}}
  - {id: literal, assert: 's = "A"'}
  - {id: stray-quote, field: s, regex: '[^"]+'}
  - {id: authored, field: s, one-of: A, message: 'the code {.} is not "EUR"'}
  - {id: twice, field: '@id', unique: true}
  - {id: own-twice, field: '@id', unique: true, message: 'order {.} again'}
  - {id: failure, assert: n * 2 > 0}
"#;

/// For each finding: its rule, its fingerprint, and that with `--redact`.
const RELEASED: [[&str; 3]; 12] = [
    ["near", "4cac2bf12d23382ceebaf8b28658da63", "13d4def07ecaad7ce487508b1e58e9f5"],
    ["range", "0750865844a4f16cb134d9f898ab5bf3", "25f853b3228c7e334f44458ea8773a77"],
    ["failure", "ea94ac290934dab4d17459092b4b3e69", "5fe098fb2bc2159bde09d1c0516c8cc1"],
    ["literal", "4361601de5f4c8ede41110f960809f7d", "ee775867be6b3fa80e33f0d5a00cfa9e"],
    ["authored", "4b82068cccf29eb4e67b3e40cea6e789", "4aeff7759542013f11eb574012fb1fbb"],
    ["near", "55ac5ba929d6382dcb94e255f73c0ec5", "85413f9df4dd8528bd8017fe0c64a0e8"],
    ["range", "42707d5645c240374ab137aa9c8c4133", "6ff927a34c16970aec2ad0ce944d499e"],
    ["literal", "19b9a675dc249594a53a89cef0e7d9ea", "a4b8448a421be521c61b6ac395cd5c4f"],
    ["stray-quote", "87726e8929943dd35d8e2015bbe71b92", "76720d943b3b11ed0f46d9da4ee3a79a"],
    ["authored", "7efb7035dfc6c406f592f4a1e08f97a6", "49e30876d7a8eb463d142e93b3e78d6c"],
    ["twice", "e368f1af6fb5240decdd74e42b5f8ded", "8810162765e2c735d85ca781543555d6"],
    ["own-twice", "2d990804f85d43717c0e649a450b9e09", "13ce2b7a55082a616ab6ced05dc74f8e"],
];

#[test]
fn fingerprints_are_those_of_the_first_release() {
    let work = with_files(&[("a.xml", XML), ("r.yaml", RULES)]);
    for (flag, column) in [("", 1), ("--redact", 2)] {
        work.run(&format!("check a.xml --rules r.yaml --report r.gitlab.json --report r.sarif {flag}")).exits(1);
        let (gitlab, sarif) = (json(&work, "r.gitlab.json"), json(&work, "r.sarif"));
        let expected = RELEASED.map(|row| [row[0], row[column]].map(Value::from));
        let of_issue = |issue: &Value| [issue["check_name"].clone(), issue["fingerprint"].clone()];
        assert_eq!(gitlab.as_array().unwrap().iter().map(of_issue).collect::<Vec<_>>(), expected);
        let of_result = |result: &Value| {
            let fingerprint = result["partialFingerprints"].as_object().unwrap().values().next().unwrap();
            [result["ruleId"].clone(), fingerprint.clone()]
        };
        assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().iter().map(of_result).collect::<Vec<_>>(), expected);
    }
}
