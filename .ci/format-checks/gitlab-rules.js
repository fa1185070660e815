// GitLab's `rules:if`, as far as the jobs use it: variables, strings, ==, !=, &&, || and parentheses.

import assert from "node:assert/strict";

function holds(condition, variables) {
  assert.match(condition, /^(\$\w+|"\w*"|[=!]=|&&|\|\||[() ])+$/);
  const code = condition.replace(/\$(\w+)/g, (_, name) => JSON.stringify(variables[name] ?? null));
  return Boolean(new Function(`return ${code}`)());
}

/** The `when` of the first rule that matches, or "never". */
export function when(rules, variables) {
  const rule = rules.find((it) => !it.if || holds(it.if, variables));
  return rule ? rule.when ?? "on_success" : "never";
}
