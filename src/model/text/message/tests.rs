use super::*;
use crate::spill::packed::Packed;

fn masked(message: &Message) -> String {
    message.masked().into_text()
}

#[test]
fn a_value_is_masked_whatever_it_holds_and_whatever_stands_around_it() {
    let values = ["SECRET", "a\" SECRET \"b", "SECRET\\", "\\\", SECRET", " SECRET ", "`k: \"SECRET\"`", ", SECRET ("];
    let surroundings = ["", "matches [^\"]+ ", "translate(., '\"', '') ", "x = \"a\" ", "\"\\\" ", "` ", "a \" "];
    for value in values.map(Message::value) {
        for (before, after) in surroundings.iter().flat_map(|before| surroundings.map(|after| (before, after))) {
            let message = message!("{}v is {}, not {}; {}", before, value, value, after);
            assert!(!masked(&message).contains("SECRET"), "{message:?}");
            let by_its_quotes = Message::from(message.text()).fingerprint_kind();
            let fixed = message.clone().with_fixed_masks();
            for form in [&message, &message.masked(), &fixed, &fixed.masked()] {
                assert_eq!(form.fingerprint_kind(), by_its_quotes, "{message:?}");
            }
        }
    }
}

#[test]
fn the_words_of_the_kind_stay_with_their_quotes() {
    let message = message!("v is {}; expected {}, or write \"none\"", Message::value("1"), Message::value("a\"b"));
    assert_eq!(masked(&message), r#"v is "***"; expected "***", or write "none""#);
}

#[test]
fn a_suggestion_is_masked_and_is_no_part_of_the_kind() {
    let message = message!("is {}{} here", Message::value("kg"), Message::did_you_mean("kg", ["KG"]));
    assert_eq!(masked(&message), r#"is "***"; did you mean "***"? here"#);
    assert_eq!([message.kind(), message.masked().kind()], [r#"is "***" here"#; 2]);
}

#[test]
fn a_space_at_the_end_of_a_value_changes_only_the_kind_that_fingerprints_use() {
    let message = message!("is {}; allowed: KG{}", Message::value("KG "), Message::did_you_mean("KG ", ["KG"]));
    assert_eq!(masked(&message), r#"is "***"; allowed: KG; did you mean "***"?"#);
    for form in [message.masked(), message.clone().with_fixed_masks(), message] {
        assert_eq!([form.kind(), form.fingerprint_kind()], [r#"is "***"; allowed: KG"#, r#"is "***"?"#]);
    }
}

#[test]
fn an_authored_message_keeps_its_own_quotes() {
    let mut message = Message::authored(" the\n code");
    [" X \t1 ", ""].iter().for_each(|data| message.push_data(data));
    message.push_authored("  is not \"EUR\" ");
    let message = Message::decode(&message.on_one_line().encode());
    assert_eq!(message.text(), "the code X 1 is not \"EUR\"");
    assert_eq!(masked(&message), "the code *** is not \"EUR\"");
}

#[test]
fn a_text_that_was_changed_is_masked_by_its_quotes() {
    let (text, arguments) = message!("v is {}", Message::value("é")).into_parts();
    assert_eq!(masked(&arguments.with_text(&text)), r#"v is "***""#);
    assert_eq!(masked(&arguments.with_text(r#""éé" is v"#)), r#""***" is v"#);
}

#[test]
fn packed_messages_keep_their_arguments() {
    let [short, long] = ["a", "a longer value"].map(Message::value);
    let messages = [message!("is {}!", short), message!("is {}!", long), message!("{} or {}", long, short), "".into()];
    assert_eq!(messages.iter().cloned().collect::<Packed<_>>().iter().collect::<Vec<_>>(), messages);
}
