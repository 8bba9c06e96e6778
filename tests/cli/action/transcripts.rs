use super::*;
use crate::conduct::Session;

#[test]
fn a_later_upload_does_not_displace_an_earlier_transcript() {
    let mut site = Site::new(&[], &[]);
    site.with.insert("transcripts".into(), "transcript-1".into());
    site.push(&[("notes.md", "a")]).expect(0, "pass");
    for (run, command) in [(70, "npm publish"), (71, "ls")] {
        let archive = zip(&[("run.jsonl", Session::new().ran(command, "").text().as_bytes())]);
        site.github.state().artifacts.push(("transcript-1".into(), run, archive));
    }
    let report = site.check(1).expect(3, "review").file("report");
    assert_eq!(report["findings"][0]["rule"], "TR-PUBLISH-DEPLOY");
    assert_eq!(report["transcripts"][1]["origin"], "operator");
}
