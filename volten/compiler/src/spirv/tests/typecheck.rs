use super::{Options, assert_says, module_with, parse, prepare};

#[test]
fn values_that_do_not_fit_together_are_refused() {
    let globals = "%two = OpTypeVector %uint 2
        %three = OpTypeVector %uint 3
        %pair = OpConstantNull %two";
    let check = |constant: &str, code: &str| {
        let body = format!("{code}\nOpReturn");
        let words = module_with("", &format!("{globals}\n{constant}"), &body);
        prepare(parse(&words)?, &Options::default())
    };
    let user = "%x = OpCompositeExtract %uint %c 0";
    check("%c = OpConstantComposite %three %one %one %one", user).unwrap();
    assert_says(check("%c = OpConstantComposite %three %pair %one", user), "OpConstantComposite");

    for (right, wrong) in [
        (
            "%x = OpCompositeConstruct %three %pair %one",
            "%x = OpCompositeConstruct %three %pair %pair",
        ),
        ("%x = OpCompositeExtract %uint %pair 1", "%x = OpCompositeExtract %two %pair 1"),
        ("%x = OpCompositeInsert %two %one %pair 0", "%x = OpCompositeInsert %two %pair %pair 0"),
        ("%x = OpVectorShuffle %two %pair %pair 0 3", "%x = OpVectorShuffle %two %pair %pair 0 4"),
        ("%x = OpIAdd %two %pair %pair", "%x = OpIAdd %two %pair %one"),
        ("OpStore %first %one", "OpStore %first %pair"),
    ] {
        check("", right).unwrap();
        let op = wrong.split(' ').find(|word| word.starts_with("Op")).unwrap();
        assert_says(check("", wrong), op);
    }
}
