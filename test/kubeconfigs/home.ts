import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AuthenticationV1Api, KubeConfig } from '@kubernetes/client-node';
import { vi } from 'vitest';
import { stringify } from 'yaml';
import { loadClients } from '@/server/kube/clients';
import { binaries } from '../support/kube';

export const V1 = 'client.authentication.k8s.io/v1';
export const V1BETA1 = `${V1}beta1`;

export const script = (...lines) => ['#!/bin/sh', ...lines, ''].join('\n');
/** A line of a plugin that prints its answer. */
export const answer = (status, apiVersion = V1BETA1) =>
  `printf %s '${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}'`;

/** Name, uid, groups and extras. */
export async function whoIs(client, call = {}) {
  const { status } = await client.request({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    ...call,
  });
  return status.userInfo;
}

/** A kubeconfig with one of everything, by default alice's. Its CA is a file beside it. */
export function configFor({ kubernetes, tokens }, { cluster = {}, user = { token: tokens.alice }, ...rest } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'main',
    clusters: [
      { name: 'main', cluster: { server: kubernetes.apiServer.url, 'certificate-authority': 'ca.crt', ...cluster } },
    ],
    contexts: [{ name: 'main', context: { cluster: 'main', user: 'me' } }],
    users: [{ name: 'me', user }],
    ...rest,
  };
}

/**
 * A home folder whose `.kube` holds these files and the CA, and nothing of the developer's. In `env`, `~` stands for
 * that `.kube`. kubectl and Planedeck both run from elsewhere.
 */
export function homeWith({ directory, kubernetes }, files, { env: given = {}, context = undefined } = {}) {
  const home = mkdtempSync(join(directory, 'home-'));
  const path = (name) => join(home, '.kube', name);
  const write = (name, content) => {
    const isBytes = typeof content === 'string' || Buffer.isBuffer(content);
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), isBytes ? content : stringify(content, { version: '1.1' }), { mode: 0o700 });
  };
  for (const entry of Object.entries({ 'ca.crt': readFileSync(kubernetes.pki.caFile), ...files })) write(...entry);
  const env = {
    HOME: home,
    PATH: `${path('bin')}:${process.env.PATH}`,
    // Where kubectl turns when a kubeconfig names no server, instead of port 8080.
    KUBERNETES_MASTER: kubernetes.apiServer.url.replace('https:', 'http:'),
    ...Object.fromEntries(Object.entries(given).map(([name, value]) => [name, value.replaceAll('~', path(''))])),
  };
  return {
    env,
    path,
    write,
    read: (name) => readFileSync(path(name), 'utf8'),
    load: () => loadClients({ context }, { env, root: path('') }),
    /** Whom the client library is taken for by itself. It reads the variables of this process, so no two may overlap. */
    async library() {
      const variables = { ...env, KUBECONFIG: env.KUBECONFIG ?? path('config') };
      for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
      try {
        const config = new KubeConfig();
        config.loadFromDefault({ onInvalidEntry: 'filter' });
        if (context) config.setCurrentContext(context);
        const { status } = await config.makeApiClient(AuthenticationV1Api).createSelfSubjectReview({ body: {} });
        return JSON.parse(JSON.stringify(status.userInfo));
      } finally {
        vi.unstubAllEnvs();
      }
    },
    /** `user` is whom kubectl is taken for, if it gets that far. */
    async kubectl() {
      const program = (await binaries()).kubectl;
      const args = ['auth', 'whoami', '-o', 'json', ...(context ? ['--context', context] : [])];
      return new Promise((resolve) => {
        const child = execFile(program, args, { env, cwd: home }, (error, stdout, stderr) =>
          resolve({ user: error ? undefined : JSON.parse(stdout).status.userInfo, stderr }),
        );
        child.stdin.end();
      });
    },
  };
}
