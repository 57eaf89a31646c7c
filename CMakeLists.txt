cmake_minimum_required(VERSION 3.16)
project(vg3d_ros)

option(VG3D_INSTALL_PYTHON "Copy the Python package; ./run turns this off and uses the checkout" ON)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Candidate.msg msg/Constraint.msg msg/Grounding.msg msg/NamedRegion.msg msg/ObjectArray.msg
  srv/Ground.srv srv/NameObject.srv action/FindObject.action
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# The messages already claim the package's name, so ament_python_install_package cannot be used.
ament_get_python_install_dir(python_dir)
if(VG3D_INSTALL_PYTHON)
  # The generated package's empty __init__.py is replaced, so that it does not matter which of the two is installed last.
  configure_file(${PROJECT_NAME}/__init__.py rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
else()
  # Without an __init__.py here, Python imports the checkout's package, which extends its path to the messages.
  install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${python_dir}/${PROJECT_NAME}/__init__.py\")")
endif()

# The template must be executable: --symlink-install links to this copy, which inherits its permissions.
configure_file(tools/vg3d.in vg3d @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/vg3d DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(ros tests/ros TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
