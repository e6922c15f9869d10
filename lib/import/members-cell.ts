import { lineError } from '../files/text';
import type { MemberSubject } from '../tenants/api';

/* One cell of a spreadsheet that lists members, such as `ada@example.com; group:cn=platform,dc=example,dc=com`. */

const PREFIX = /^(user|group|serviceaccount):\s*/i;
/** One part of an LDAP distinguished name (DN), such as `ou=groups`. */
const DN_PART = /^[a-z][\w.-]*\s*=/i;
const isDn = (text: string): boolean => DN_PART.test(text.replace(PREFIX, ''));

/** A separator counts only outside quotes, and not after a backslash, which is how a DN escapes one. */
function split(text: string, separator: ',' | ';'): string[] {
  return text.match(new RegExp(String.raw`(?:"[^"]*"|\\.|[^${separator}])+`, 'g')) ?? [];
}

export function subjectsIn(cell: string, line: number): MemberSubject[] {
  const items = cell.split('\n').flatMap((each) => split(each, ';'));
  return items.flatMap((item) => namesIn(item, line)).map((name) => subjectOf(name, line));
}

/** A comma may part two members or belong to one name, and a wrong guess would give a stranger a role. */
function namesIn(item: string, line: number): string[] {
  const pieces: string[][] = [];
  for (const piece of split(item, ',').filter((each) => each.trim())) {
    const last = pieces.at(-1);
    if (last && isDn(last[0]?.trim() ?? '') && DN_PART.test(piece.trim())) last.push(piece);
    else pieces.push([piece]);
  }
  const names = pieces.map((each) => each.join(',').trim());
  const isWhole = (name: string): boolean => PREFIX.test(name) || /^(\S+@\S+|".*")$/.test(name);
  // A DN ends with its `dc` parts, so anything after them begins another.
  const isRunTogether = (name: string): boolean => isDn(name) && /,\s*dc\s*=[^,]*,(?!\s*dc\s*=)/i.test(name);
  if ((names.length > 1 && !names.every(isWhole)) || names.some(isRunTogether))
    throw lineError(
      line,
      `"${item.trim().slice(0, 80)}" could be one member or several. Separate members with ";", or put a name that holds a comma in quotes, as in group:"Sales, Europe"`,
    );
  return names;
}

/** `ada@example.com`, `group:payments` or `serviceaccount:ci/deployer`. */
function subjectOf(text: string, line: number): MemberSubject {
  const refuse = (fault: string): Error => lineError(line, `"${text.slice(0, 80)}" ${fault}`);
  const [, prefix] = PREFIX.exec(text) ?? [];
  const written = text.replace(PREFIX, '');
  const [, quoted] = /^"([^"]*)"$/.exec(written) ?? [];
  const name = quoted ?? written;
  if (!prefix && isDn(text))
    throw refuse(
      'looks like an LDAP name, or a piece of one. Write user: or group: before the whole name, and put quotes round its cell',
    );
  if (quoted === undefined) {
    if (/^"|"$/.test(name) && !isDn(name)) throw refuse('has a quotation mark out of place. Quote only the name');
    if (/@\S+\s/.test(name) && !isDn(name)) throw refuse('looks like two people. Part them with ";"');
    if (/[<>]|^(users|groups|serviceaccounts):/i.test(name))
      throw refuse("is no user's name. Write ada@example.com, or group:NAME");
  }
  if (!/^s/i.test(prefix ?? '')) return { kind: /^g/i.test(prefix ?? '') ? 'Group' : 'User', name };
  const [namespace, account, ...rest] = name.split(/[/:]/);
  if (!namespace || !account || rest.length > 0)
    throw lineError(line, 'write a service account as serviceaccount:NAMESPACE/NAME');
  return { kind: 'ServiceAccount', namespace, name: account };
}
