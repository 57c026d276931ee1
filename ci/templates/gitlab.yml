# Copy into .gitlab-ci.yml, and fill in DAGCHECK.
dagcheck:
  image: python:3.12
  variables:
    DAGCHECK: git+<repository URL>@<commit>
    GIT_DEPTH: "0" # `dagcheck diff` reads the base commit
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install "$DAGCHECK" # add the packages that your tasks import
  script:
    # Status 1 only says that there is a finding or a difference. The last command decides the job.
    - dagcheck check --format junit > dagcheck.xml || [ $? -eq 1 ]
    - dagcheck check --format html > dagcheck.html || [ $? -eq 1 ]
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        dagcheck diff --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || [ $? -eq 1 ]
      fi
    - dagcheck check
  artifacts:
    when: always
    expose_as: dagcheck
    paths: [dagcheck.html]
    reports:
      junit: dagcheck.xml
