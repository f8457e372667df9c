// The curl command that sends what a form would.

const LONGEST_TEXT = 20_000; // Shells limit a command's length.

const quoted = (text) => (/^[\w@=.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Within -F, curl reads commas and semicolons in a file's name unless it is in double quotes. */
const fileName = (name) =>
  /^\w[\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`;

export function curl(url, entries, withKey) {
  const comments = [];
  const parts = entries.map(([name, value]) => {
    if (value instanceof File) return `-F ${quoted(`${name}=@${fileName(value.name)}`)}`;
    if (value.length > LONGEST_TEXT) {
      comments.push(`# First save the pasted ${name} as ${name}.txt\n`);
      return `-F ${quoted(`${name}=<${name}.txt`)}`;
    }
    return `${/^[\w.-]+$/.test(value) ? "-F" : "--form-string"} ${quoted(`${name}=${value}`)}`;
  });
  const key = withKey ? ['-H "Authorization: Bearer $ROTOME_API_KEY"'] : [];
  const lines = [`curl ${quoted(url)}`, "-H 'Prefer: wait=300'", ...key, ...parts];
  return comments.join("") + lines.join(" \\\n  ");
}
