import { InvalidArgumentError, type Option } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { isLoopback } from '@/lib/kube/dns';
import { flag } from './options';

export function pipelineIssuerFlag(): Option {
  const description = "the OIDC issuer of a CI system whose jobs may sign in as tenants' pipelines; repeatable";
  return flag('--pipeline-issuer <url>', description).argParser((list, earlier: string[] = []) => [
    ...new Set([...earlier, ...list.split(',').map((each) => parseIssuer(each.trim()))]),
  ]);
}

/** It is kept as it was written, since a token's `iss` is compared with it exactly. */
function parseIssuer(value: string): string {
  const url = parseHttpUrl(value);
  const isSecure = url && (url.protocol === 'https:' || isLoopback(url.hostname));
  if (isSecure && !url.search && !url.hash && !url.username && !url.pathname.includes('/.well-known/')) return value;
  throw new InvalidArgumentError(
    "It must be an https URL, as jobs' tokens give it in their iss claim, such as https://token.actions.githubusercontent.com.",
  );
}
