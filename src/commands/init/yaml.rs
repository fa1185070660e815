//! A user's text as one string in a CI job's file.

use serde_json::json;

/// A JSON string is a YAML string too.
pub fn yaml_string(text: &str) -> String {
    json!(text).to_string()
}

/// GitHub evaluates `${{ }}` in any string, and only another expression can quote its opening.
pub fn github_string(text: &str) -> String {
    yaml_string(&text.replace("${{", "${{ '${{' }}"))
}

/// GitLab expands `$` in a variable's value, and `$$` stands for one that it should leave.
pub fn gitlab_string(text: &str) -> String {
    yaml_string(&text.replace('$', "$$"))
}
