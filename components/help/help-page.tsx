'use client';

import type { ReactNode } from 'react';
import { LEVEL_ALLOWS } from '@/lib/access/levels';
import { ROLE_ALLOWS } from '@/lib/rbac/roles';
import { useSession } from '../api/queries';
import { CliSetUp } from '../shared/cli-set-up';
import { Page } from '../shared/page';
import { Card } from '../ui/card';
import { CommandLine } from '../ui/command-line';

const WORDS = {
  'Control plane': 'A Kubernetes API of your own. It has no nodes, and is ready in seconds.',
  Tenant: 'Where control planes live. It has members and a quota, and is one namespace of the management cluster.',
  Organisation: 'A tenant at the top of the tree.',
  Project: "A tenant inside another. It inherits its parent's members, and takes a share of its quota.",
  Blueprint: 'Settings to start from, often with variants such as development, staging and production.',
  Class: "The platform team's settings for many control planes: gateway, deletion policy and lifetime.",
  Controllers:
    "Kubernetes' own programs, which finish deletions and make Pods for Deployments. They sleep while a control plane is idle.",
  'Add-on':
    'Objects, such as CRDs, that the platform team puts into control planes. Planedeck restores them if they are removed.',
  'Deletion policy': 'Retain keeps the data of a deleted control plane, so that it can come back. Destroy erases it.',
  Snapshot: 'A saved copy of everything in a control plane, to restore or to clone.',
  'Cluster path': "The name under which kplane stores a control plane's data. It never changes.",
  'Management namespace': 'The namespace that kplane makes for one control plane, and which holds its kubeconfig.',
  Finding: 'Something wrong or risky that Planedeck has noticed, with what to do about it.',
};

const asTerms = (allows: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(allows).map(([name, text]) => [name, `Can ${text}.`]));

export function HelpPage(): ReactNode {
  const session = useSession().data;
  return (
    <Page title="Help">
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
        <div className="grid grid-cols-1 gap-4">
          <Card title="Whom to ask">
            <p>
              For a role, ask an owner of your tenant, whose page may name a contact. A project gets more quota from an
              owner of its parent, and an organisation from a platform admin.
            </p>
            {session?.helpUrl && (
              <p className="wrap-anywhere">
                For anything else, the platform team is at{' '}
                <a href={session.helpUrl} rel="noreferrer" className="link">
                  {session.helpUrl.replace(/^mailto:/, '')}
                </a>
                .
              </p>
            )}
          </Card>
          <Card title="From a terminal">
            <p>
              Install the CLI, sign in once, make a control plane that goes by itself after a day, and point kubectl at
              it.
            </p>
            {session && (
              <div className="grid grid-cols-1 gap-2">
                <CliSetUp />
                <CommandLine words={['planedeck', 'create', 'try', '--expires-in', '1d', '--wait']} />
                <CommandLine words={['planedeck', 'kubeconfig', 'try']} />
              </div>
            )}
            <p>
              If you are in several tenants, name one with <code>-n</code>. Programs can use{' '}
              {/* oxlint-disable-next-line nextjs/no-html-link-for-pages -- It is a file, and not a page. */}
              <a href="/api/v1/openapi.json" className="link">
                the HTTP API
              </a>
              .
            </p>
          </Card>
          <Card title="Roles">
            <p>A role in a tenant also holds in all its projects.</p>
            <Terms terms={asTerms(ROLE_ALLOWS)} />
          </Card>
          <Card title="Levels">
            <p>
              A token or a kubeconfig has one of two levels. A reader gets view, and an editor or an owner can choose
              either.
            </p>
            <Terms terms={asTerms(LEVEL_ALLOWS)} />
          </Card>
        </div>
        <Card title="Words">
          <Terms terms={WORDS} />
        </Card>
      </div>
    </Page>
  );
}

function Terms({ terms }: { terms: Record<string, string> }): ReactNode {
  return (
    <dl className="grid gap-2.5">
      {Object.entries(terms).map(([term, meaning]) => (
        <div key={term}>
          <dt className="font-medium">{term}</dt>
          <dd className="text-muted">{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}
