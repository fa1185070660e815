//! Which kind of GitLab pipeline the check joins.
//!
//! One job in a merge-request pipeline makes that pipeline the one that has to pass. In a project
//! whose other jobs run on branches, their failures would then no longer stop a merge.

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Pipeline {
    Branch,
    MergeRequest,
}

const WORKFLOW: &str = r#"
# Every job runs in the merge request's pipeline while there is one, and else in the branch's.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always
"#;

impl Pipeline {
    /// From the text of `.gitlab-ci.yml`. A rule that turns merge requests away is no sign of them.
    pub fn used_by(configuration: &str) -> Pipeline {
        let sign = regex::Regex::new(
            r#"==\s*['"]*merge_request_event|if:\s*['"]?\$CI_MERGE_REQUEST_I?ID\b|MergeRequest-Pipelines|only:[\s\w\[,:'"-]*?\bmerge_requests\b"#,
        );
        let refusal = regex::Regex::new(r"(?m)(^\s*#.*|if:.*\n\s*when:\s*never|except:)");
        let (sign, refusal) = (sign.expect("it is valid"), refusal.expect("it is valid"));
        let is_used = refusal.split(configuration).any(|part| sign.is_match(part));
        if is_used { Pipeline::MergeRequest } else { Pipeline::Branch }
    }

    /// When the check runs. A branch is checked even before it has a merge request, since opening
    /// one starts no pipeline.
    pub fn rule(self) -> &'static str {
        match self {
            Pipeline::MergeRequest => r#"$CI_PIPELINE_SOURCE == "merge_request_event""#,
            Pipeline::Branch => {
                r#"$CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule" && ($CI_OPEN_MERGE_REQUESTS || $CI_COMMIT_REF_PROTECTED != "true")"#
            }
        }
    }

    /// For a new `.gitlab-ci.yml`, so that the jobs that are added to it join the check.
    pub fn workflow(self) -> &'static str {
        match self {
            Pipeline::MergeRequest => WORKFLOW,
            Pipeline::Branch => "",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Pipeline::MergeRequest => {
                "the check joins merge-request pipelines; if your other jobs run in branch pipelines, write it with `--pipeline branch`"
            }
            Pipeline::Branch => {
                "the check joins branch pipelines; if your other jobs run in merge-request pipelines, write it with `--pipeline merge-request`"
            }
        }
    }
}

#[test]
fn only_a_rule_that_admits_merge_requests_counts() {
    for text in [
        WORKFLOW,
        "test:\n  rules:\n    - if: '$CI_MERGE_REQUEST_IID'\n",
        "test:\n  only:\n    - main\n    - merge_requests\n",
        "include:\n  - template: Workflows/MergeRequest-Pipelines.gitlab-ci.yml\n",
    ] {
        assert_eq!(Pipeline::used_by(text), Pipeline::MergeRequest, "{text}");
    }
    for text in [
        "test:\n  script: cargo test\n",
        "# - if: $CI_MERGE_REQUEST_IID\n",
        "test:\n  only: [main]\n  except:\n    - merge_requests\n",
        "test:\n  only:\n    - main\n  except:\n    - merge_requests\n",
        "test:\n  rules:\n    - if: $CI_PIPELINE_SOURCE != \"merge_request_event\"\n",
        "test:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n      when: never\n",
    ] {
        assert_eq!(Pipeline::used_by(text), Pipeline::Branch, "{text}");
    }
}
