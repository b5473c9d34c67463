use std::collections::BTreeSet;

use serde_json::Value;

use super::site;

#[test]
fn ranks_the_32_models_and_the_rules_by_error_cost() {
    let site = site();
    let result = site.json("compare train.csv test.csv --gold label --html page.html");
    let models = result["models"].as_array().unwrap();
    let kind = |it: &Value| {
        ["algorithm", "frequency", "bigrams", "selection"].map(|key| it[key].to_string())
    };
    assert_eq!((models.len(), models.iter().map(kind).collect::<BTreeSet<_>>().len()), (33, 33));
    assert!(models.is_sorted_by_key(|it| it["error_cost"].as_f64()));
    assert!(models[0]["error_cost"].as_f64() < models[32]["error_cost"].as_f64());
    assert_eq!(result["all_unknown_cost"], 9.0);
    for model in models {
        assert!(["ppv", "sensitivity", "f1", "accuracy"].iter().all(|key| model[key].is_f64()));
        assert_eq!(model["roc_area"].is_f64(), model["algorithm"] != "rules");
    }
    let page = site.text_of("page.html");
    assert_eq!(page.matches("class=\"bar ").count(), 33);
    assert!(!page.to_lowercase().contains("rk1"), "the page holds no text");
}

#[test]
fn bigrams_and_frequency_change_what_is_learnt() {
    let site = site();
    // Only word order tells the first two apart, and only the count favours the third.
    let rows = "text,label,n\nzib zab,current_smoker,1\nzab zib,past_smoker,1\n\
                zog zil,non_smoker,50\nzog zum,unknown,1\n";
    site.write("rows.csv", rows).write("zog.csv", "text,label\nzog,non_smoker\n");
    let accuracies = |test: &str, algorithm: &str, setting: &str| {
        let result = site.json(&format!("compare rows.csv {test} --gold label --frequency n"));
        let models = result["models"].as_array().unwrap().iter();
        let models = models.filter(|it| it["algorithm"] == algorithm && it["selection"] == false);
        let best = |on: bool| {
            let with = models.clone().filter(|it| it[setting] == on);
            with.map(|it| it["accuracy"].as_f64().unwrap()).fold(0.0, f64::max)
        };
        [best(false), best(true)]
    };
    assert_eq!(accuracies("rows.csv", "svm", "bigrams"), [0.75, 1.0]);
    assert_eq!(accuracies("zog.csv", "nearest_neighbour", "frequency"), [0.0, 1.0]);
}

#[test]
fn needs_two_files_and_two_classes() {
    let site = site();
    site.refuse("compare train.csv --gold label", "<TRAIN> <TEST>");
    site.write("one.csv", "text,label\nsecret,unknown\nno,unknown\n");
    site.refuse("compare one.csv test.csv --gold label", "only one class");
}
