# A CI sandbox whose guards neither the repository nor the agent can switch off.
#
#   docker build -t hookwright .
#   docker build -t agent-sandbox examples/sandbox
ARG HOOKWRIGHT=hookwright
ARG BASE=docker.io/library/node:22-bookworm
FROM ${HOOKWRIGHT} AS hookwright

FROM ${BASE} AS agents
RUN npm install --global @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4

FROM agents
USER 0
COPY --from=hookwright /usr/local/bin/hookwright /tmp/hookwright
COPY policy.toml /etc/hookwright/policy.toml
# It ends with a self-test, so an image whose guards do not work fails to build.
RUN /tmp/hookwright install --scope managed --host claude-code --host codex \
 && rm /tmp/hookwright \
 && useradd --create-home --uid 10001 agent

# Root could rewrite /etc, so the agent must not be root.
USER 10001
ENV HOME=/home/agent
WORKDIR /work
