// Provisions the cluster of a JSON file, with nothing of Slipway's but that JSON:
//   npm install && npm start -- ../ovh/provision.json order-1042
// The same request id again joins the first operation, whatever the file then holds.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApplicationFailure,
  Client,
  Connection,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
} from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';

interface Result {
  cluster: { id: string; name: string };
}

interface Progress {
  state: 'running' | 'paused' | 'held' | 'done';
  reason: string;
  steps: { title: string; state: string }[];
}

const [file, workflowId] = process.argv.slice(2);
if (!file || !workflowId) {
  console.error('usage: npm start -- FILE REQUEST_ID');
  process.exit(2);
}
// Write versions in the file as strings: JSON.parse turns a bare 1.30 into 1.3.
const request: unknown = JSON.parse(await readFile(file, 'utf8'));

const { connectionOptions, namespace } = loadClientConnectConfig();
const connection = await Connection.connect(connectionOptions);
const { workflow } = new Client({ connection, namespace });

try {
  await workflow
    .start('ProvisionCluster', { taskQueue: 'slipway', workflowId, workflowIdReusePolicy: 'REJECT_DUPLICATE', args: [request] })
    .catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  const operation = workflow.getHandle(workflowId);

  for (let progress: Progress | undefined; progress?.state !== 'done'; await sleep(500)) {
    progress = await operation.query<Progress>('progress');
    const step = progress.steps.find(({ state }) => state === 'running');
    console.error(`${progress.state}: ${progress.reason || step?.title || '-'}`);
  }

  const { cluster }: Result = await operation.result();
  console.log(`${cluster.name} is ready as ${cluster.id}`);
} catch (error) {
  if (!(error instanceof WorkflowFailedError && error.cause instanceof ApplicationFailure)) throw error;
  console.error(`${error.cause.type}: ${error.cause.message}`);
  process.exitCode = 1;
} finally {
  await connection.close();
}
